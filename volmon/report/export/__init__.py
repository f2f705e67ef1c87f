"""Every figure of the monitor, to take away as a workbook or as one long CSV."""
