"""What people call the columns and rows of a sheet of answers, as `field_name` spells it."""

LEARNER = (
    "learner learner_id student student_id participant participant_id pupil respondent annotator "
    "rater user user_id name student_name learner_name id subject subject_id no no. nr #"
).split()
# With these, learners of one name are told apart.
IDENTITY = [*LEARNER, *"first_name last_name surname email number class group school".split()]
WORD = "word words headword item lemma target vocabulary term question".split()
ANSWER = "correct is_correct answer response rating known result choice score value".split()
ABOUT_LEARNERS = (
    IDENTITY
    + (
        "grade level teacher section gender sex age l1 year date timestamp total sum score mean "
        "average percent percentage % total_score correct total_correct comment comments notes"
    ).split()
)
KEY = "key answer_key answers answer correct_answer correct_answers solution".split()
_SUMMARY = set("total totals sum mean average percent percentage % maximum points".split())


def is_summary(name: str) -> bool:
    return not _SUMMARY.isdisjoint(name.split("_"))
