"""Driving JupyterLab with Playwright and the system's Chromium."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from importlib.util import find_spec

from scoutbench.skills.notebook import dump_notebook, new_notebook

PATIENCE_MS = 60_000
_BROWSERS = ("chromium", "chromium-browser", "google-chrome")
_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
_SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "notebook-extension/tracker": {"windowingMode": "none"},
    "docmanager-extension/plugin": {"autosave": False},
}


def why_not():
    """Why no browser can be driven here, if none can."""
    if not find_spec("playwright"):
        return "Browser tests need the playwright package."
    return None if _executable() else "Browser tests need Chromium: apt-get install chromium."


def expect(locator):
    """Playwright's, imported late so that tests are skipped where it is missing."""
    from playwright import sync_api

    sync_api.expect.set_options(timeout=PATIENCE_MS)
    return sync_api.expect(locator)


def _executable():
    return next(filter(None, map(shutil.which, _BROWSERS)), None)


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=_executable(), args=_OFFLINE)


@contextmanager
def jupyterlab(browser, root, home):
    """A page showing a JupyterLab that serves `root`, and keeps its own files in `home`."""
    for name, values in _SETTINGS.items():
        path = home / "config/lab/user-settings/@jupyterlab" / f"{name}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values))
    folders = {f"JUPYTER_{n.upper()}_DIR": str(home / n) for n in ("config", "data", "runtime")}
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--port=0",
        f"--ServerApp.root_dir={root}",
        "--LabApp.expose_app_in_browser=True",
        "--LabApp.extension_manager=readonly",
    ]
    with (home / "server.log").open("w") as log:
        server = subprocess.Popen(
            [sys.executable, "-m", "jupyterlab", *options],
            env=os.environ | folders | {"IPYTHONDIR": str(home / "ipython")},
            stdout=log,
            stderr=log,
        )
    try:
        yield Lab(browser, root, started(server, home))
    finally:
        server.terminate()
        server.wait()


def started(server, home):
    deadline = time.monotonic() + PATIENCE_MS / 1000
    while server.poll() is None and time.monotonic() < deadline:
        if any(home.glob(f"runtime/jpserver-{server.pid}-open.html")):
            return json.loads((home / f"runtime/jpserver-{server.pid}.json").read_text())
        time.sleep(0.1)
    raise RuntimeError(f"JupyterLab did not start:\n{(home / 'server.log').read_text()}")


class Lab:
    def __init__(self, browser, root, server):
        self.root, self.outside = root, []
        address = f"http://127.0.0.1:{server['port']}"
        self.page = browser.new_page(viewport={"width": 1280, "height": 1000})
        self.page.set_default_timeout(PATIENCE_MS)

        def note(request):
            if not request.url.startswith((address, "blob:", "data:")):
                self.outside.append(request.url)

        self.page.on("request", note)
        self.page.goto(f"{address}/lab?reset&token={server['token']}")
        self.page.wait_for_function("window.jupyterapp")
        self.page.evaluate("jupyterapp.restored.then(() => jupyterapp.shell.collapseLeft())")

    def command(self, name, **arguments):
        script = "async ([name, args]) => { await jupyterapp.commands.execute(name, args) }"
        self.page.evaluate(script, [name, arguments])

    def open(self, path):
        """Open a notebook, run all of it, and give its locator."""
        self.command("docmanager:open", path=path.relative_to(self.root).as_posix())
        self.page.wait_for_function(
            "name => { const tab = jupyterapp.shell.currentWidget;"
            "return tab?.title.label === name"
            "  && tab.sessionContext.session?.kernel?.status === 'idle' }",
            arg=path.name,
        )
        self.command("notebook:run-all-cells")
        identity = self.page.evaluate("jupyterapp.shell.currentWidget.id")
        return self.page.locator(f"[id='{identity}']")

    def run(self, workspace, *cells, name="test"):
        """As `open`, for a new notebook of these cells in a workspace."""
        path = workspace.root / "notebooks" / f"{name}.ipynb"
        path.write_text(dump_notebook(new_notebook([("code", cell, []) for cell in cells])))
        return self.open(path)

    def drag(self, locator, start, end):
        """Across an element, between two shares of its width."""
        locator.scroll_into_view_if_needed()
        box, mouse = locator.bounding_box(), self.page.mouse
        middle = box["y"] + box["height"] / 2
        mouse.move(box["x"] + start * box["width"], middle)
        mouse.down()
        mouse.move(box["x"] + end * box["width"], middle, steps=3)
        mouse.up()

    def theme(self, name):
        """Light or Dark."""
        self.command("apputils:change-theme", theme=f"JupyterLab {name}")
        self.page.wait_for_selector(
            f"body[data-jp-theme-name='JupyterLab {name}']", state="attached"
        )
        self.page.wait_for_selector("#jupyterlab-splash", state="detached")

    def close_all(self):
        self.page.evaluate(
            """async () => {
                const tabs = [...jupyterapp.shell.widgets('main')];
                for (const tab of tabs) if (tab.context) tab.dispose();
                await jupyterapp.serviceManager.sessions.shutdownAll();
            }"""
        )
