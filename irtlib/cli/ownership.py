"""Tell the files that a command wrote, in this release or an earlier one, from a user's own.

A file is known by its content, so a folder can be moved or copied. A table to which someone has
added a column has become theirs.
"""

import re
from pathlib import Path

from irtlib.cli.inputs import MODEL_FILE
from irtlib.core import storage

SCORES = "auc,log_loss,accuracy,brier,ece"
PARAMETER = r"(a|b\d*|c|guess|slip|beta|delta_\d+)(_se)?|scores|family|prior_mean|prior_sd"
HEADERS = [
    # students.csv, scores.csv and mastery.csv
    r"student_id(,name)?(,group)?(,(theta|se)(_\d+)?)+,n(,(theta|se)_\d+)*(,points,out_of)?",
    r"student_id(,name)?(,group)?,profile,.+,n,flag(,points,out_of)?",
    r"student_id,topic,theta,se,n",
    # items.csv
    rf"question_id(,({PARAMETER}))+,n,flag(,({PARAMETER}))*(,concern)?",
    # predict and experiment
    r"(model,\w+,)?student_id,question_id(,correct)?,probability",
    r"student_id,question_id,correct,QuestionMean(,BayesianTwoPL|,Factorization|,Hierarchical"
    r"|,Dynamic)*",
    rf"model,(\w+,n,)?{SCORES}(,gap,gap_se)?|model,opportunity,n,observed,predicted,se",
    # cat
    r"design,metric,by,at,value,mc_se,n",
    r"design,[\w,]+,unused_items,chi_square,overlap(,\w+_violations)*",
    r"question_id(,(random|fisher|kl|posterior_kl|entropy|a_stratified|m?pwkl|hkl|gdi))+",
]
ENOUGH = 2**16  # bytes at either end of a file


def is_ours(path: Path) -> bool:
    if storage.is_saved(path):
        return True
    with path.open("rb") as file:
        start = file.read(ENOUGH)
        file.seek(max(0, path.stat().st_size - ENOUGH))
        end = file.read()
    if start.startswith(b"\x89PNG"):  # each figure has its table beside it
        table = path.with_stem(path.stem.replace("calibration", "predictions")).with_suffix(".csv")
        return b"Matplotlib" in start and table != path and table.is_file() and is_ours(table)
    if start.lstrip().startswith(b"<!doctype html>"):
        return b"<footer>Made by irtlib " in end
    header = start.decode("utf-8-sig", "replace").partition("\n")[0]
    # Our lines end in CRLF, unlike those of a user's to_csv, until Git or an editor recodes them.
    as_written = header.endswith("\r") or storage.is_saved(path.with_name(MODEL_FILE))
    return as_written and any(re.fullmatch(known, header.rstrip("\r")) for known in HEADERS)
