import json
import subprocess
import sys

from click.testing import CliRunner

from scoutbench.cli import cli
from tests.helpers import make_scout

ALLOW = ("--allow", "scout:write", "--allow", "backtest:run")


def test_a_client_creates_backtests_and_enables_a_scout(shop, stdio):
    printed = CliRunner().invoke(
        cli, ["-C", str(shop.workspace.root), "mcp", *ALLOW, "--print-config"]
    )
    call = stdio(json.loads(printed.stdout)["mcpServers"]["scoutbench"])
    assert "Granted scopes: backtest:run, scout:write." in call.client.instructions

    made = call("scout-create", name="views", source="anomaly", parameters={"direction": "down"})
    assert (made["status"], made["owner"]) == ("paused", "ann")
    assert not shop.tick()
    call("incident-add", name="Outage", start="2026-03-01T06:00", end="2026-03-01T09:00")
    proof = call("scout-backtest", name="views", start="-2d", every="12h")
    assert (proof["figures"]["caught"], len(proof["reports"]), proof["errors"]) == (1, 1, [])
    assert shop.inbox.list() == []
    call("scout-config-update", name="views", settings={"enabled": True})

    assert shop.scouts.get("views").status == "active"
    assert [(entry.kind, entry.actor) for entry in shop.activity.list()] == [
        (kind, "ann (mcp:test-bot)") for kind in ("config", "incident", "config")
    ]
    assert "--allow scout:run" in call.refusal("scout-run", name="views")


def test_stdout_holds_only_protocol_and_hanging_up_ends_the_server(shop):
    noisy = "import os; print('noise'); os.write(1, b'noise\\n')"
    make_scout(shop, "loud", noisy)
    rule = f"def grade(case):\n    {noisy}\n    return True"
    shop.rubrics.set("loud", "loud", pass_condition="Any.", scope="runs", python=rule)
    shop.rubrics.adopt("loud")
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    hello["clientInfo"] = {"name": "old", "version": "1"}
    trial = {"name": "scout-trial-start", "arguments": {"name": "loud", "variants": [{}]}}
    command = [sys.executable, "-m", "scoutbench", "-C", shop.workspace.root, "mcp", *ALLOW]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*command, "--wait-seconds", "600"], text=True, **pipes) as server:

        def send(**message):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
            return "id" in message and json.loads(server.stdout.readline())

        send(id=1, method="initialize", params=hello)
        send(method="notifications/initialized")
        answer = send(id=2, method="tools/call", params=trial)
        out, err = server.communicate(timeout=120)
    assert json.loads(answer["result"]["content"][0]["text"])["status"] == "done"
    assert (out, server.returncode) == ("", 0)
    assert "noise" in err
    assert shop.activity.list()[0].actor.endswith("(mcp:old)")


def test_an_unknown_scope_is_a_wrong_call(cli):
    assert "scout:write" in cli("mcp", "--allow", "everything", code=2).err
