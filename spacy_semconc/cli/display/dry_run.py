"""What --dry-run prints."""

from datetime import timedelta

from ...api.dry_run import Plan
from ...errors import some
from .tables import plain, print_table


def show_plan(plan: Plan) -> None:
    rows = [
        [name, f"{documents:,}", f"{words:,}"] for name, documents, words in plan.corpora.values
    ]
    print_table("A run would read", ["corpus", "documents", "words"], rows)
    if plan.unassigned:
        print(f"\nUnassigned: {plain(some(plan.unassigned))}.")
    for name, value in plan.notes.items():
        if value and name == "first_error":
            print(f"A run would stop here: {plain(value)}")
        elif value:
            if isinstance(value, dict):
                value = [f"{key} ({detail})" for key, detail in value.items()]
            listed = some(value) if isinstance(value, list) else value
            print(f"{name.replace('_', ' ').capitalize()}: {plain(listed)}")
    if plan.encoded_share < 1:
        print(f"The sentences with --targets are about {plan.encoded_share:.1%} of the text.")
    print(
        f"Estimated time on this machine: {timedelta(seconds=round(plan.seconds))} "
        "(hours:minutes:seconds)"
    )
