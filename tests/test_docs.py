"""The examples in the README and the docs work as written."""

import re
import shlex
import textwrap
from pathlib import Path

import matplotlib.pyplot as plt
import pytest
import yaml

from tests.support.desk import sp500
from volmon.sources.samples import read_sample

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page, language):
    blocks = re.findall(rf"```{language}\n(.*?) *```", (ROOT / page).read_text(), re.DOTALL)
    return [textwrap.dedent(block) for block in blocks]


def test_the_demo_prints_what_the_readme_shows(desk):
    (shown,) = examples("README.md", "console")

    printed = desk.volmon("demo").out

    assert [line.rstrip() for line in printed.splitlines()] == shown.splitlines()[1:]


@pytest.mark.parametrize("page", ["docs/watch-markets.md", "docs/watch-a-fund.md"])
def test_each_path_prints_what_it_shows(desk, undrawn, page):
    desk.config_path.write_text(examples(page, "yaml")[0])
    (desk.folder / "positions.csv").write_text("".join(examples(page, "csv")))

    for command, *shown in map(str.splitlines, examples(page, "console")):
        printed = desk.volmon(*shlex.split(command)[2:]).out.splitlines()

        assert {line.rstrip() for line in printed} >= set(shown) - {"..."}


def test_the_readme_leads_from_init_to_an_email_and_a_backtest(desk, yahoo, mail):
    yahoo.serve("^GSPC", sp500())
    desk.save(read_sample("sample:nasdaq")[:"2008"])
    config = yaml.safe_load(examples("README.md", "yaml")[0])
    config["alerts"]["email"] |= {"host": "127.0.0.1", "port": mail.port, "ca_file": mail.ca_file}
    commands = re.findall("^volmon (.*)", "".join(examples("README.md", "sh")), re.MULTILINE)

    for command in commands:
        result = desk.volmon(*shlex.split(command, comments=True))
        assert result.status == 0, result.err
        desk.configure(**config)

    assert len(mail.received) == 2
    for page in ("output/index", "volmon-replay-lehman/index", "volmon-backtest/report"):
        assert (desk.folder / f"{page}.html").exists()


def test_the_readme_leads_from_positions_to_a_limit_alert(desk, undrawn):
    (desk.folder / "positions.csv").write_text(examples("README.md", "csv")[0])
    desk.config_path.write_text(examples("README.md", "yaml")[1])
    (commands,) = examples("README.md", "bash")

    for command in commands.splitlines():
        result = desk.volmon(*shlex.split(command, comments=True)[1:])
        assert result.status == 0, result.err

    (alert,) = desk.alerts("limit")
    assert alert.headline.startswith(commands.rpartition("# ")[2].strip())


def test_the_readme_python_prints_what_it_says(capsys):
    (example,) = examples("README.md", "python")

    exec(example, {})

    assert capsys.readouterr().out == example.rpartition("# ")[2]


def test_the_python_page_runs_from_top_to_bottom(desk):
    plt.switch_backend("agg")

    exec("".join(examples("docs/python.md", "python")), {})

    plt.close("all")
    assert (desk.folder / "my-report/report.html").exists()


def test_the_configuration_example_loads(desk):
    desk.config_path.write_text(examples("docs/configuration.md", "yaml")[0])

    assert desk.config.catalogue.crisis("gilts").title == "UK gilt crisis"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall("^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
