"""Simulated years of downtime, clock jumps, revisions, config changes, mail faults and kills.

python benchmarks/soak.py [SEED] [YEARS]
"""

import os
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

from tests.support.mail import PASSWORD, serve_mail
from tests.support.soak import Soak


def main():
    os.environ["VOLMON_SMTP_PASSWORD"] = PASSWORD
    seed = int(sys.argv[1]) if len(sys.argv) > 1 else 0
    years = int(sys.argv[2]) if len(sys.argv) > 2 else 1
    with (
        tempfile.TemporaryDirectory() as folder,
        serve_mail() as mail,
        patch("volmon.workflows.monitoring.run.write_dashboard"),
        patch("volmon.report.charts.market_chart", return_value=b"chart"),
    ):
        mail.ca_file = f"{folder}/authority.pem"
        mail.authority.cert_pem.write_to_path(mail.ca_file)
        soak = Soak(
            Path(folder), mail, "2008-01-02", f"{2007 + years}-12-31", seed, kills=100 * years
        )
        soak.run()
        print("Faults:", {str(fault): times for fault, times in soak.happened.items() if fault})
        print("Each told once, and no all-clear false:", dict(soak.check()))


if __name__ == "__main__":
    main()
