"""What the usual names of columns and rows mean. Patterns are for names as `plain` spells them."""

import re
from functools import lru_cache

from irtlib.reading.cells import plain

PERSON = "(student|user|person|pupil|learner|examinee|candidate|participant|respondent|subject)"
ITEM = "(question|item|problem|exercise|task|content)"
NUMBER = "(id|no|number|code)"

# The columns of a long table. Of each list, the first pattern that a heading matches decides.
LONG = {
    "student": [
        "studentid",
        f"(anon)?{PERSON}{NUMBER}|[su]id",
        f"{PERSON}|username",
        "email",
        "id|name",
    ],
    "question": ["questionid", f"{ITEM}{NUMBER}|qid", f"{ITEM}(name)?"],
    "correct": ["correct", "(is|answered)correct(ly)?", "resp|response|score|points|outcome"],
    "choice": ["choice", "answer", "response", "resp|(user|student)answer", "correct"],
}
ROLES = {
    "item": f"{ITEM}({NUMBER}|name)?|qid|iscorrect",
    "id": f"(sis|anon)?({PERSON}|login|roll|zipgrade){NUMBER}|[spu]?id(number)?",
    "account": ".{0,8}email(add?resse?)?|login|username|sisid",
    "name": f"{PERSON}|({PERSON}|your)?(full)?name",
    "first_name": "(first|given|fore)name|vorname|prénom|nombre|nome|voornaam|imię",
    "last_name": "(last|family|sur)name|nachname|nom|apellidos?|cognome|achternaam|nazwisko",
    "counter": "unnamed|index|row|no|nr",
    "class": "section|class|group|cohort|school|institution|department|teacher|period",
    # A detail is never a question. A topic usually is not, but a question may be named after it.
    "detail": (
        "form|booklet|(key)?version|sitting|country|gender|sex|female|male|timestamp|timetaken"
        "|startedon|completed|attempt(no|number)?|submitted|status|comments?|notes?|pass(ed)?"
        "|(school|class|section|teacher|external)(sis)?id|quizname|numquestions|percentcorrect"
        "|total((out)?of)?\\d*|.*(current|final)(score|points|grade)"
        "|(total|raw|sum|final|overall|test|exam|number|num|n)?(score|points|marks?|grade|correct)"
    ),
    "topic": "age|year|date|time|duration|state|rank|result|percent(age)?|pct|average|mean|sum",
}
ROW_KINDS = {
    "key": "(answer)?key|(correct|right)?answers?|solutions?",
    "points": (
        "outof|max(imum)?|possible|weights?|worth"
        "|(max(imum)?|possible|full)?(points|pts|marks|score|punkte|puntos)(possible|available)?"
    ),
    "summary": (
        "(grand|overall|class|group|item|question)?(totals?|sum|mean|average|avg|median)"
        "(points|marks|score)?|(percent|proportion|number)correct|pvalue|difficulty|min(imum)?"
        "|sd|std?dev|standarddeviation|(highest|lowest)(score)?"
    ),
}
ROLE = re.compile("|".join(f"(?P<{kind}>{names})" for kind, names in ROLES.items()))
ROW_KIND = re.compile("|".join(f"(?P<{kind}>{names})" for kind, names in ROW_KINDS.items()))
TIME_NAMES = (
    *("timestamp", "datetime", "answeredat", "submittedat", "createdat", "starttime"),
    *("eventtime", "ts", "time", "date", "order", "orderid"),
)
ATTEMPT_NAMES = ("attempt", "attemptno", "attemptnumber")
OTHER_DATES = re.compile("birth|born|dob|due|deadline|enrol|regist|signup|export|version|id$")
NOTE = re.compile(r"(?i)\W*((exported|generated|printed|end of) |(notes?|source):|\d+ rows)")
ANONYMOUS = {"anonymous", "anonym", "anonyme", "anónimo"}  # a form's address for everyone
ALSO_NAMES = ("key", "max", "marks", "min", "sum", "mean", "worth")  # or a person's
SYMBOLS = {"": "unnamed", "#": "no", "%": "percent"}
UNITS = re.compile(r"\s*[(\[/].*")  # as in "Score (%)" and "Grade/10.00"


@lru_cache(4096)
def role(heading: str) -> str:
    """What a column of this name holds, or "other" if the name does not tell."""
    match = ROLE.fullmatch(SYMBOLS.get(heading) or plain(UNITS.sub("", heading) or heading))
    return str(match.lastgroup) if match else "other"


@lru_cache(4096)
def stem(heading: str) -> str | None:
    """What comes before the number in a heading such as q1, "Item 2" or b3.1."""
    numbered = re.match(r"([^\W\d]*)[\W_]*\d", heading)
    return numbered[1].strip("_").lower() if numbered else None


@lru_cache(4096)
def row_kind(label: str) -> str | None:
    """What a row with this label holds, if not a student's answers."""
    match = ROW_KIND.fullmatch(plain(label.replace("%", "percent")))
    return "note" if NOTE.match(label) else match and match.lastgroup
