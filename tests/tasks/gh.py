"""Stands in for `gh pr`. It keeps pull requests in a file, and really merges into origin."""

import json
import os
import subprocess
import sys
from pathlib import Path


def git(*arguments):
    done = subprocess.run(["git", *arguments], capture_output=True, text=True, check=True)
    return done.stdout.strip()


def squash(pull, expected):
    os.chdir(git("remote", "get-url", "origin"))
    if git("rev-parse", pull["head"]) != expected:
        sys.exit("Head branch was modified. Review and try the merge again.")
    tree = git("merge-tree", "--write-tree", pull["base"], pull["head"])
    merged = git("commit-tree", "-p", pull["base"], "-m", pull["title"], tree)
    git("update-ref", f"refs/heads/{pull['base']}", merged)
    git("update-ref", "-d", f"refs/heads/{pull['head']}")
    pull["state"] = "MERGED"


store, (_, verb, *words) = Path(os.environ["PULL_REQUESTS"]), sys.argv[1:]
pulls = json.loads(store.read_text())
options = {word[2:].partition("=")[0]: word.partition("=")[2] for word in words if word[:2] == "--"}
named = next((pull for pull in pulls if pull["url"] == words[0]), None)
if verb == "create":
    git("ls-remote", "--exit-code", "origin", options["head"])
    url = f"https://github.invalid/shop/pull/{len(pulls) + 1}"
    pulls.append({**options, "url": url, "state": "OPEN", "statusCheckRollup": []})
    print(url)
elif verb == "list":
    print(json.dumps([p for p in pulls if (p["head"], p["state"]) == (options["head"], "OPEN")]))
elif named is None:
    sys.exit("Could not resolve to a PullRequest.")
elif verb == "view":
    print(json.dumps({name: named[name] for name in options["json"].split(",")}))
else:
    assert (verb, "squash" in options) == ("merge", True)
    squash(named, options["match-head-commit"])
store.write_text(json.dumps(pulls))
