"""Calls the function of delta_sharing that each line of input names, and answers each with a line of JSON."""

import json
import sys

import delta_sharing


def call(function, url, options):
    if function == "list_all_tables":
        return [f"{t.share}.{t.schema}.{t.name}" for t in delta_sharing.SharingClient(url).list_all_tables()]
    frame = getattr(delta_sharing, function)(url, **options)
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def plain(value):
    return value.tolist() if hasattr(value, "tolist") else str(value)


answers, sys.stdout = sys.stdout, sys.stderr  # the library prints
for line in sys.stdin:
    try:
        answer = {"rows": call(*json.loads(line))}
    except Exception as failure:
        answer = {"error": repr(failure)}
    print(json.dumps(answer, default=plain), file=answers, flush=True)
