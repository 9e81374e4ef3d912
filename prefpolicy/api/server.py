"""Serve the policy over the Model Context Protocol. An agent can decide nothing through it."""

import dataclasses
import datetime
import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from prefpolicy import __version__
from prefpolicy.api.policy import Policy
from prefpolicy.errors import PolicyError
from prefpolicy.readers.options import ReadOptions
from prefpolicy.runs.study import next_request, take_answer

INSTRUCTIONS = (
    "Call get_preferences before you start a task, and follow what it returns. When the user "
    "corrects you, call record_correction with their words. A person reviews every rule: nothing "
    "that you record changes the preferences by itself."
)
_READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
_APPENDS = ToolAnnotations(destructive_hint=False, idempotent_hint=True, open_world_hint=False)
_ANSWERS = ToolAnnotations(destructive_hint=False, open_world_hint=False)

Project = Annotated[str | None, Field(description="The project that you are working in, if any.")]
Topic = Annotated[str | None, Field(description="The type of task, such as testing or review.")]


def build_server(policy: Policy, project: str | None = None) -> MCPServer:
    """`project` is for the calls that name none."""
    tools = _Tools(policy, project)
    server = MCPServer(
        "prefpolicy", instructions=INSTRUCTIONS, version=__version__, log_level="WARNING"
    )
    server.add_tool(tools.get_preferences, annotations=_READS, structured_output=False)
    server.add_tool(tools.list_entries, annotations=_READS)
    server.add_tool(tools.record_correction, annotations=_APPENDS, structured_output=False)
    server.add_tool(tools.study, annotations=_APPENDS)
    server.add_tool(tools.study_answer, annotations=_ANSWERS, structured_output=False)

    @server.resource("prefpolicy://preferences", mime_type="text/markdown")
    def preferences() -> str:
        """The user's reviewed preferences."""
        return tools.get_preferences()

    return server


class _Tools:
    """An agent reads each method's docstring as the tool's description."""

    def __init__(self, policy: Policy, project: str | None) -> None:
        self._policy = policy
        self._project = project
        self._session = uuid.uuid4().hex[:12]

    def get_preferences(
        self,
        project: Project = None,
        topic: Topic = None,
        budget: Annotated[int | None, Field(description="The most characters to return.")] = None,
    ) -> str:
        """The user's reviewed preferences, as a Markdown list to follow."""
        with _explained():
            project = project or self._project
            return self._policy.render("prompt", project=project, topic=topic, budget=budget)

    def list_entries(
        self, project: Project = None, topic: Topic = None
    ) -> dict[str, list[dict[str, Any]]]:
        """The same preferences as data, weightiest first, with ids, dates and match conditions."""
        with _explained():
            entries = self._policy.entries(project=project or self._project, topic=topic)
        return {"entries": list(map(dataclasses.asdict, entries))}

    def record_correction(
        self,
        text: Annotated[str, Field(description="The user's own words, not your summary.")],
        project: Project = None,
        conversation: Annotated[
            str | None, Field(description="This conversation's id, if you have one.")
        ] = None,
    ) -> str:
        """Report that the user corrected you. What recurs is proposed to a person as a rule."""
        # Without this, an agent that reports one remark three times would reach the threshold.
        run = conversation or f"mcp-{self._session}-{datetime.date.today()}"
        with _explained():
            project = project or self._project
            new = self._policy.record(text, project=project, run=run, relayed=True)
        if not new:
            return "Already recorded for this conversation."
        return "Recorded. It can become a rule once it recurs in three conversations."

    def study(
        self,
        files: Annotated[
            list[str] | None,
            Field(description="Transcripts or other files that the user has asked you to study."),
        ] = None,
    ) -> dict[str, Any]:
        """The next request in a study of what the user keeps repeating. Call it only if they ask.

        Do what its `prompt` says, give the result to study_answer, and call this again until
        `task` is "done". A person reviews every rule that comes of it.
        """
        with _explained():
            workspace = self._policy._open()
            paths = [
                str(workspace.repository.top / Path(name).expanduser()) for name in files or ()
            ]
            return dict(next_request(workspace, paths, ReadOptions(project=self._project)))

    def study_answer(
        self,
        answer: Annotated[
            dict[str, Any], Field(description="The JSON object that the request asks for.")
        ],
    ) -> str:
        """Hand in the answer to the last request from `study`."""
        with _explained():
            return str(take_answer(self._policy._open(), json.dumps(answer), "answer"))


@contextmanager
def _explained() -> Iterator[None]:
    """The SDK withholds the message of any other exception from the agent."""
    try:
        yield
    except PolicyError as error:
        raise ToolError(str(error)) from None
