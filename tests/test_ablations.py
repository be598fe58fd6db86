import pytest

from stx_jax.errors import UsageError

from ablation_rows import BUDGETS, ROWS
from ablations import chosen_rows, settings_of


@pytest.mark.parametrize("budget", BUDGETS)
def test_every_row_that_trains_apart_has_settings_of_its_own(budget):
    runs = {row.run_name: repr(settings_of(row, budget)) for row in ROWS if "8,000" not in row.key}
    assert len(set(runs.values())) == len(runs)


def test_rows_are_chosen_by_part_of_their_name():
    assert len(chosen_rows(["Table 8", "Table 5"])) == 8
    with pytest.raises(UsageError, match=r"(?s)'Table 9'.*Table 5: shared decoder"):
        chosen_rows(["Table 8", "Table 9"])
