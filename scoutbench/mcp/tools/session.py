"""Tools about the server itself."""

from scoutbench.domain.records import Json
from scoutbench.domain.validation import one_of
from scoutbench.mcp.desk import Toolbox
from scoutbench.mcp.guides import guides
from scoutbench.mcp.jobs import Job
from scoutbench.skills import MANIFEST


class Session(Toolbox):
    def guide_get(self, name: str, file: str = MANIFEST) -> Json:
        """Read a guide, or a file that it links to. authoring-scouts: write, prove and enable a
        scout. exploring-scouts: find out what scouts do and did. working-with-scouts: act on
        reports, steer and tune."""
        known = guides()
        guide = known[one_of(name, "The guide", known)]
        return {"text": guide.text(one_of(file, "The file", guide.files))}

    def job_wait(self, job: str) -> Job:
        """Wait again for a call that answered with a `job` because it was still running."""
        return self.desk.jobs.get(job)

    def job_cancel(self, job: str) -> Job:
        """Stop a backtest, sweep or trial that answered with a `job`, and get what it has."""
        found = self.desk.jobs.get(job)
        found.cancel.set()
        return found
