"""A saved run as an `Experiment` again, to show that its files hold all of it."""

import miasuite
from miasuite.studies.sweep.results import Experiment


def load_run(path):
    table = miasuite.load(path)
    record, table.attrs = table.attrs, {}
    by, paired_by = record.pop("by"), record.pop("paired_by", None)
    derived = ("columns", "summary", "contrasts")
    return Experiment(table, by, {k: v for k, v in record.items() if k not in derived}, paired_by)
