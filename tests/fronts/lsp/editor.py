"""An editor, on pytest-lsp's client, whose calls wait for the server. In a text, ‸ marks the cursor."""

import asyncio
import os
import re
import textwrap
from pathlib import Path

import pytest_lsp
from lsprotocol import types
from pygls.uris import to_fs_path

from tests.support import COMMAND

CURSOR = "‸"
_PATIENCE = 60
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Editor:
    def __init__(self, folder, encoding="utf-16", command=(*COMMAND, "lsp"), environ=None):
        self.folder, self.texts, self.cursor = folder, {}, None
        self._codec, self._unit = _CODECS[encoding]
        self._runner = asyncio.Runner()
        config = pytest_lsp.ClientServerConfig(list(command), server_env=environ or dict(os.environ))
        self.client = self._wait(config.start())
        self.process = self.client._server
        capabilities = pytest_lsp.client_capabilities("neovim")
        capabilities.general = types.GeneralClientCapabilities(position_encodings=[encoding])
        self._wait(self.client.initialize_session(types.InitializeParams(capabilities, root_uri=folder.as_uri())))

    def quit(self):
        self._wait(self.client.shutdown_session())
        self._wait(self.client.stop())
        assert self.process.returncode == 0
        self._runner.close()
        assert not self.client.messages

    def uri(self, name):
        return (self.folder / name).as_uri()

    def type(self, name, text=None):
        """Gives the file this unsaved text, or opens it as it is, and returns its diagnostics."""
        if text is None:
            text = (self.folder / name).read_bytes().decode()
        elif text.startswith("\n "):
            text = textwrap.dedent(text[1:])
        lines = re.split(r"\r?\n", text.partition(CURSOR)[0])
        position = types.Position(len(lines) - 1, len(lines[-1].encode(self._codec)) // self._unit)
        self.cursor = types.TextDocumentIdentifier(self.uri(name)), position
        is_open, text = name in self.texts, text.replace(CURSOR, "")
        self.texts[name] = text
        self._wait(self._send(self.uri(name), text, is_open))
        return self.diagnostics(name)

    async def _send(self, uri, text, is_open):
        self.client.diagnostics.pop(uri, None)
        if is_open:
            document = types.VersionedTextDocumentIdentifier(2, uri)
            change = types.TextDocumentContentChangeWholeDocument(text)
            self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))
        else:
            item = types.TextDocumentItem(uri, "text", 1, text)
            self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        await self._until(lambda: uri in self.client.diagnostics)

    def close(self, name):
        async def send():
            document = types.TextDocumentIdentifier(self.uri(name))
            self.client.text_document_did_close(types.DidCloseTextDocumentParams(document))

        del self.texts[name]
        self._wait(send())

    def until(self, condition):
        self._wait(self._until(condition))

    async def _until(self, condition):
        while not condition():
            assert not self.client.messages
            await asyncio.sleep(0.001)
        # The rest of the same round of diagnostics comes before this answer.
        nothing = types.TextDocumentIdentifier("untitled:nothing")
        await self.client.text_document_hover_async(types.HoverParams(nothing, types.Position(0, 0)))

    def diagnostics(self, name):
        return list(self.client.diagnostics.get(self.uri(name), ()))

    def codes(self, name):
        return sorted(each.code for each in self.diagnostics(name))

    def all_diagnostics(self):
        return {self._name(uri): list(found) for uri, found in self.client.diagnostics.items() if found}

    def covered(self, name, span):
        text = self.texts[name] if name in self.texts else (self.folder / name).read_bytes().decode()
        return text[self._offset(text, span.start) : self._offset(text, span.end)]

    def hover(self, name, text):
        self.type(name, text)
        found = self._ask(self.client.text_document_hover_async, types.HoverParams(*self.cursor))
        return found.contents.value if found else ""

    def completions(self, name, text):
        self.type(name, text)
        items = self._ask(self.client.text_document_completion_async, types.CompletionParams(*self.cursor))
        return {item.label: item for item in sorted(items, key=lambda item: item.sort_text)}

    def completed(self, name, text, label):
        return self.edited(name, self.completions(name, text)[label].text_edit)

    def definitions(self, name, text):
        self.type(name, text)
        return self._places(self._ask(self.client.text_document_definition_async, types.DefinitionParams(*self.cursor)))

    def references(self, name, text, declaration=False):
        self.type(name, text)
        params = types.ReferenceParams(types.ReferenceContext(declaration), *self.cursor)
        return self._places(self._ask(self.client.text_document_references_async, params))

    def fixes(self, name, text):
        """The text after each, by its title."""
        context = types.CodeActionContext(self.type(name, text))
        document, position = self.cursor
        params = types.CodeActionParams(document, types.Range(position, position), context)
        actions = self._ask(self.client.text_document_code_action_async, params)
        return {each.title: self.edited(name, *each.edit.changes[self.uri(name)]) for each in actions}

    def edited(self, name, edit):
        text = self.texts[name]
        return text[: self._offset(text, edit.range.start)] + edit.new_text + text[self._offset(text, edit.range.end) :]

    def _offset(self, text, position):
        lines = text.split("\n")
        before = lines[position.line].encode(self._codec)[: position.character * self._unit].decode(self._codec)
        return sum(len(line) + 1 for line in lines[: position.line]) + len(before)

    def _places(self, locations):
        return [f"{self._name(each.uri)}:{each.range.start.line + 1}" for each in locations or ()]

    def _name(self, uri):
        return os.path.relpath(Path(to_fs_path(uri)), self.folder)

    def _ask(self, request, params):
        return self._wait(request(params))

    def _wait(self, work):
        return self._runner.run(asyncio.wait_for(work, _PATIENCE))
