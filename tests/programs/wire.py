"""The protocols in which the programs talk to a model, as far as the tests need them.

Each reads a request's body as (role, text) pairs, where a tool's result has the role "tool", and
writes a reply as server-sent events.
"""

import json
import uuid


def strings_in(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from strings_in(each)


def _parts(content):
    return [{"text": content}] if isinstance(content, str) else content


def _text(content):
    return "\n".join(part.get("text", "") for part in _parts(content))


def _id():
    return uuid.uuid4().hex


class Anthropic:
    path = "/v1/messages"

    def messages(self, body):
        for message in body["messages"]:
            for part in _parts(message["content"]):
                if part.get("type") == "tool_result":
                    yield "tool", _text(part.get("content", ""))
                else:
                    yield message["role"], part.get("text", "")

    def tools(self, body):
        return [tool["name"] for tool in body.get("tools", ())]

    def say(self, text):
        return self._events({"type": "text", "text": ""}, {"type": "text_delta", "text": text})

    def shell(self, command):
        return self.call("Bash", {"command": command})

    def call(self, name, arguments):
        block = {"type": "tool_use", "id": f"toolu_{_id()}", "name": name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
        return self._events(block, delta, "tool_use")

    def together(self, replies):
        blocks = (each | {"index": at} for at, reply in enumerate(replies) for each in reply[1:4])
        return [replies[0][0], *blocks, *replies[0][4:]]

    def _events(self, block, delta, reason="end_turn"):
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": f"msg_{_id()}", "type": "message", "role": "assistant", "content": []}
        return [
            {"type": "message_start", "message": message | {"model": "mock", "usage": usage}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
            {"type": "message_stop"},
        ]


class OpenAI:
    path = "/responses"

    def messages(self, body):
        for item in body["input"]:
            if item.get("type", "").endswith("call_output"):
                yield "tool", _text(item["output"])
            elif item.get("type") == "message":
                yield from ((item["role"], part.get("text", "")) for part in item["content"])

    def tools(self, body):
        listed = [tool for holder in (body, *body["input"]) for tool in holder.get("tools") or ()]
        inner = (each for tool in listed for each in tool.get("tools", [tool]))
        return [each.get("name", each["type"]) for each in inner]

    def say(self, text):
        content = [{"type": "output_text", "text": text}]
        return self._events({"type": "message", "role": "assistant", "content": content})

    def shell(self, command):
        arguments = json.dumps({"cmd": command, "yield_time_ms": 30_000})
        script = (
            f'// @exec: {{"yield_time_ms": 60000}}\n'
            f"text((await tools.exec_command({arguments})).output)"
        )
        return self.call("exec", script)

    def call(self, name, arguments):
        item = {"type": "custom_tool_call", "input": arguments}
        if isinstance(arguments, dict):
            item = {"type": "function_call", "arguments": json.dumps(arguments)}
        if "." in name:
            item["namespace"], name = name.split(".")
        return self._events(item | {"name": name, "call_id": f"call_{_id()}"})

    def together(self, replies):
        return [replies[0][0], *(reply[1] for reply in replies), replies[0][2]]

    def _events(self, item):
        response = {"id": f"resp_{_id()}"}
        return [
            {"type": "response.created", "response": response},
            {"type": "response.output_item.done", "item": item | {"id": f"item_{_id()}"}},
            {"type": "response.completed", "response": response},
        ]


class ChatCompletions:
    path = "/chat/completions"

    def messages(self, body):
        return ((each["role"], _text(each.get("content") or "")) for each in body["messages"])

    def tools(self, body):
        return [tool["function"]["name"] for tool in body.get("tools") or ()]

    def say(self, text):
        return self._events({"content": text}, "stop")

    def shell(self, command):
        return self.call("terminal", {"command": command})

    def call(self, name, arguments):
        function = {"name": name, "arguments": json.dumps(arguments)}
        call = {"index": 0, "id": f"call_{_id()}", "type": "function", "function": function}
        return self._events({"tool_calls": [call]}, "tool_calls")

    def _events(self, message, reason):
        """One event, which also serves as the whole answer to a request that does not stream."""
        message |= {"role": "assistant"}
        choice = {"index": 0, "delta": message, "message": message, "finish_reason": reason}
        return [{"id": _id(), "model": "mock", "choices": [choice]}]


class Google:
    path = "enerateContent"  # With and without "streamG" before it.

    def messages(self, body):
        for content in body["contents"]:
            for part in content["parts"]:
                if "functionResponse" in part:
                    yield "tool", "\n".join(strings_in(part["functionResponse"]["response"]))
                else:
                    yield content["role"], part.get("text", "")

    def tools(self, body):
        groups = (tool.get("functionDeclarations", ()) for tool in body.get("tools", ()))
        return [each["name"] for group in groups for each in group]

    def say(self, text):
        return self._events({"text": text})

    def shell(self, command):
        return self.call("run_shell_command", {"command": command})

    def call(self, name, arguments):
        return self._events({"functionCall": {"name": name, "args": arguments}})

    def together(self, replies):
        return self._events(*(each["candidates"][0]["content"]["parts"][0] for [each] in replies))

    def _events(self, *parts):
        content = {"role": "model", "parts": parts}
        return [{"candidates": [{"content": content, "finishReason": "STOP"}]}]


PROTOCOLS = (Anthropic(), OpenAI(), ChatCompletions(), Google())
