"""A loopback web site."""

from tests.receivers import Answer, Receiver


class Site(Receiver):
    def __init__(self):
        super().__init__()
        self.authority = f"127.0.0.1:{self.port}"
        self.pages = {}

    def redirect(self, path, to):
        self.pages[path] = Answer(302, "", {"Location": to})

    def _accept(self, call):
        return self.pages.get(call.path) or Answer(404, "Not here.")
