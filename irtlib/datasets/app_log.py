"""The simulated log of a practice app: sparse, uneven, and with features of its questions."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from irtlib.core import limits
from irtlib.core.errors import DataError
from irtlib.core.responses import Responses
from irtlib.datasets.simulated import numbered, require_counts

ASSIGNMENT_LENGTH = 5  # questions in a sitting, all from one topic
TAGS_PER_TOPIC = 4
SKILL_CORRELATION = 0.3


@dataclass(frozen=True, eq=False, repr=False)
class SimulatedLog:
    """An app's log and the truth behind it.

    Attributes
    ----------
    responses : Responses
        First attempts, with the extra columns ``time`` (seconds) and ``assignment_id``.
    item_features : DataFrame
        question_id, topic, tags and any embedding_1, ..., as ``Hierarchical`` takes them.
    students : DataFrame
        True ability before practice, by id: ``theta``, or theta_1, ... for several skills.
    items : DataFrame
        True ``a`` and ``b``, and the ``skill`` (from 1) that each question tests, by id.
    probability : ndarray
        True P(correct) of each answer: no model can expect to predict better.

    Examples
    --------
    >>> import irtlib
    >>> app = irtlib.datasets.simulate_log(100, 50, 10)
    >>> app.item_features.columns.tolist(), app.items.columns.tolist()
    (['question_id', 'topic', 'tags'], ['a', 'b', 'skill'])
    """

    responses: Responses
    item_features: pd.DataFrame
    students: pd.DataFrame
    items: pd.DataFrame
    probability: np.ndarray

    def __repr__(self) -> str:
        return repr(self.responses).replace("Responses", "SimulatedLog")


def simulate_log(
    n_students: int = 2000,
    n_questions: int = 500,
    answers_per_student: int = 30,
    *,
    n_skills: int = 1,
    n_topics: int = 12,
    embedding_dims: int = 0,
    learning: float = 0.0,
    seed: int = 0,
) -> SimulatedLog:
    """The log of a practice app: a few keen students, a few popular questions, and long tails.

    Students work in assignments of up to five questions on one topic. Each topic tests one
    skill, and answers follow the 2PL at the student's ability in that skill plus any gain from
    practice. Topic, tags and embedding explain about half of the variance of b.

    Parameters
    ----------
    n_students, n_questions : int
    answers_per_student : int
        The mean number of questions served. The log keeps first attempts only, so it is shorter,
        the more so in a small bank. An unpopular question may get no answers.
    n_skills : int
        Skills are N(0, 1), with correlation 0.3. One skill and no learning is exactly a 2PL.
    embedding_dims : int
        Add this many numeric features, noisy traces of each question's topic and difficulty.
    learning : float
        The gain in ability is ``learning * log(1 + earlier answers on the topic)``.
    n_topics : int
        The questions are divided evenly among this many topics.
    seed : int
        One seed gives one result.

    Returns
    -------
    SimulatedLog
        The responses, the item features and the truth.

    Examples
    --------
    >>> import irtlib
    >>> irtlib.datasets.simulate_log(100, 50, 10)
    <SimulatedLog: 440 answers by 100 students to 50 questions>
    """
    require_counts(1, n_students=n_students, answers_per_student=answers_per_student)
    require_counts(1, n_questions=n_questions, n_topics=n_topics, n_skills=n_skills)
    require_counts(0, embedding_dims=embedding_dims)
    if not n_skills <= n_topics <= n_questions:
        raise DataError(
            f"Need n_skills <= n_topics <= n_questions, not {n_skills}, {n_topics}, {n_questions}."
        )
    if not np.isfinite(learning):
        raise DataError(f"learning must be a finite number, not {learning}.")
    limits.check("simulated answers", n_students * answers_per_student, limits.TABLE_CELLS)
    rng = np.random.default_rng(seed)
    topic = np.arange(n_questions) * n_topics // n_questions
    skill = topic % n_skills
    items, features = _questions(topic, embedding_dims, rng.spawn(1)[0])
    shared, own = rng.normal(size=(n_students, 1)), rng.normal(size=(n_students, n_skills))
    theta = np.sqrt(SKILL_CORRELATION) * shared + np.sqrt(1 - SKILL_CORRELATION) * own
    student, question, extra = _activity(n_students, answers_per_student, topic, rng)

    ability = theta[student, skill[question]]
    if learning:
        practised = pd.Series(student.astype(np.int64) * n_topics + topic[question])
        ability += learning * np.log1p(practised.groupby(practised).cumcount().to_numpy())
    p = expit(items["a"].to_numpy()[question] * (ability - items["b"].to_numpy()[question]))
    correct = (rng.random(len(p)) < p).astype(np.int8)
    student_ids = numbered("s", n_students).rename("student_id")
    return SimulatedLog(
        Responses(student_ids, items.index, student, question, correct, extra),
        features.reset_index(),
        pd.DataFrame(
            theta, student_ids, numbered("theta_", n_skills) if n_skills > 1 else ["theta"]
        ),
        items.assign(skill=skill + 1),
        p,
    )


def _questions(
    topic: np.ndarray, embedding_dims: int, rng: np.random.Generator
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """True parameters, and the features that partly explain them."""
    n, n_topics = len(topic), topic[-1] + 1
    n_tags = TAGS_PER_TOPIC * n_topics
    own_tag = TAGS_PER_TOPIC * topic + rng.integers(TAGS_PER_TOPIC, size=n)
    other_tag = (own_tag + rng.integers(1, n_tags, size=n)) % n_tags
    has_other = rng.random(n) < 0.5
    tag_effect = rng.normal(0, 0.4, n_tags)
    b = rng.normal(0, 0.5, n_topics)[topic] + rng.normal(-0.3, 0.7, n)
    b += tag_effect[own_tag] + has_other * tag_effect[other_tag]
    a = np.exp(rng.normal(0, 0.15, n_topics)[topic] + rng.normal(0.1, 0.25, n))

    ids, tags = numbered("q", n).rename("question_id"), numbered("tag", n_tags)
    embedding = rng.normal(size=(n_topics, embedding_dims))[topic]
    embedding += 0.3 * np.outer(b, rng.normal(size=embedding_dims))
    embedding += rng.normal(size=embedding.shape)
    features = pd.DataFrame(embedding, ids, numbered("embedding_", embedding_dims))
    features.insert(0, "topic", numbered("topic", n_topics)[topic])
    both = tags[own_tag] + ";" + tags[other_tag]
    features.insert(1, "tags", both.where(has_other, tags[own_tag]))
    return pd.DataFrame({"a": a, "b": b}, ids), features


def _activity(
    n_students: int, mean_answers: int, topic: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, pd.DataFrame]:
    """Who answers what, and when: student by student, each in order of time."""
    keenness = rng.lognormal(0, 1, n_students)
    n_served = 1 + rng.multinomial(n_students * (mean_answers - 1), keenness / keenness.sum())
    student = np.arange(n_students, dtype=np.int32).repeat(n_served)
    place = (np.arange(len(student)) - (n_served.cumsum() - n_served)[student]) % ASSIGNMENT_LENGTH
    assignment = np.cumsum(place == 0) - 1
    owner = student[place == 0]

    # Questions lie on a line, topic by topic, each as long as it is popular. A point on the line
    # picks an assignment's topic, and points within that topic's stretch pick its questions.
    ends = rng.lognormal(0, 1, len(topic)).cumsum()
    topic_ends = ends[np.bincount(topic).cumsum() - 1]
    chosen = topic_ends.searchsorted(rng.uniform(0, ends[-1], len(owner)))[assignment]
    points = rng.uniform(np.append(0, topic_ends)[chosen], topic_ends[chosen])
    question = ends.searchsorted(points).astype(np.int32)

    day = 24 * 60 * 60
    joined = rng.integers(90 * day, size=n_students)
    gaps = pd.Series(rng.integers(day // 24, 2 * day, size=len(owner)))
    started = joined[owner] + gaps.groupby(owner).cumsum().to_numpy()
    first = ~pd.Index(student.astype(np.int64) * len(topic) + question).duplicated()
    assignment = assignment[first]
    extra = {
        "time": started[assignment] + 60 * place[first],
        "assignment_id": numbered("a", len(owner)).take(assignment),
    }
    return student[first], question[first], pd.DataFrame(extra)
