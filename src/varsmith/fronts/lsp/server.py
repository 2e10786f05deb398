"""The protocol: which message calls what, and when the editor is told of findings."""

from __future__ import annotations

import asyncio
import gc
import logging
import os
import signal
import sys
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcInternalError
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol

from varsmith.fronts.lsp import completion, fixes, hover, navigation
from varsmith.fronts.lsp.analysis import Settings
from varsmith.fronts.lsp.buffers import Buffers, path_of
from varsmith.fronts.lsp.diagnostics import Publisher, findings_of
from varsmith.fronts.lsp.page import Page
from varsmith.fronts.lsp.workspace import Workspace
from varsmith.language.problems import unexpected
from varsmith.version import VERSION

_GATHER_SECONDS = 0.004  # for keystrokes that came during the last check, so that they cost one more and not many
_PAUSE_SECONDS = 0.4
_DISK_SECONDS = 2.0  # not every editor tells of changes on the disk, so we look


class TidyProtocol(LanguageServerProtocol):
    """pygls 3.0 keeps a future for each notification that it has handled, and so for each keystroke."""

    def handle_message(self, message: Any) -> None:
        super().handle_message(message)
        self._request_futures = {key: each for key, each in self._request_futures.items() if not each.done()}


class _Timer:
    def __init__(self, action: Callable[[], None]) -> None:
        self._action = action
        self._handle: asyncio.TimerHandle | None = None

    def start(self, seconds: float) -> None:
        self.stop()
        self._handle = asyncio.get_running_loop().call_later(seconds, self._action)

    def stop(self) -> None:
        if self._handle:
            self._handle.cancel()


class Server:
    """All its work is done on the event loop's one thread, so no answer meets a half-made change."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._link = LanguageServer("varsmith", VERSION, types.TextDocumentSyncKind.Full, protocol_cls=TidyProtocol)
        self._checking = _Timer(lambda: self._report_faults(self._check))
        self._advising = _Timer(lambda: self._report_faults(self._advise))
        self._looking = _Timer(lambda: self._report_faults(self._look_at_disk))
        self._was_shut_down = False
        self._on(types.TEXT_DOCUMENT_DID_OPEN, self._opened)
        self._on(types.TEXT_DOCUMENT_DID_CHANGE, self._changed)
        self._on(types.TEXT_DOCUMENT_DID_CLOSE, self._closed)
        self._on(types.SHUTDOWN, self._shut_down)
        self._on(types.TEXT_DOCUMENT_HOVER, self._hover)
        self._on(types.TEXT_DOCUMENT_COMPLETION, self._complete, types.CompletionOptions([".", '"', "{"]))
        self._on(types.TEXT_DOCUMENT_DEFINITION, self._definitions)
        self._on(types.TEXT_DOCUMENT_REFERENCES, self._references)
        self._on(types.TEXT_DOCUMENT_CODE_ACTION, self._fixes, types.CodeActionOptions([types.CodeActionKind.QuickFix]))

    def run(self) -> int:
        """The protocol asks for exit code 1 unless the editor said `shutdown` first."""
        self._link.start_io(stdout=os.fdopen(os.dup(sys.stdout.fileno()), "wb"))  # pygls closes it
        return 0 if self._was_shut_down else 1

    @cached_property
    def _workspace(self) -> Workspace:
        """Not before `initialize`, in which the two sides agree on how columns are counted."""
        buffers = Buffers(self._link.workspace.position_encoding or types.PositionEncodingKind.Utf16)
        return Workspace(buffers, self._folders, self._settings)

    @cached_property
    def _publisher(self) -> Publisher:
        return Publisher(self._workspace.buffers)

    def _folders(self) -> list[Path]:
        opened = self._link.workspace
        return list(filter(None, map(path_of, filter(None, [*opened.folders, opened.root_uri]))))

    def _on(self, method: str, handle: Callable[[Any], object], options: object = None) -> None:
        def guarded(params: Any) -> object:
            try:
                return handle(params)
            except Exception as cause:
                fault = str(unexpected(cause))
            raise JsonRpcInternalError(fault)  # out here, so that it does not carry the cause, which may hold a value

        self._link.feature(method, options)(guarded)

    def _report_faults(self, action: Callable[[], None]) -> None:
        try:
            action()
        except Exception as cause:
            self._link.window_show_message(types.ShowMessageParams(types.MessageType.Error, str(unexpected(cause))))

    def _opened(self, params: types.DidOpenTextDocumentParams) -> None:
        self._workspace.buffers.put(params.text_document.uri, params.text_document.text)
        self._look_at_disk()

    def _changed(self, params: types.DidChangeTextDocumentParams) -> None:
        uri = params.text_document.uri
        self._workspace.buffers.put(uri, self._link.workspace.get_text_document(uri).source)
        self._check_soon()

    def _closed(self, params: types.DidCloseTextDocumentParams) -> None:
        self._workspace.buffers.close(params.text_document.uri)
        self._look_at_disk()

    def _shut_down(self, params: None) -> None:
        self._was_shut_down = True
        for timer in (self._checking, self._advising, self._looking):
            timer.stop()

    def _look_at_disk(self) -> None:
        self._looking.start(_DISK_SECONDS)
        self._workspace.buffers.look_at_disk()
        if self._workspace.buffers.has_changes:
            self._check_soon()

    def _check_soon(self) -> None:
        self._advising.stop()
        self._checking.start(_GATHER_SECONDS)

    def _check(self) -> None:
        self._workspace.refresh()
        if all(analysis.is_small for analysis in self._workspace.analyses):
            self._advise()
        else:
            self._publish()
            self._advising.start(_PAUSE_SECONDS)

    def _advise(self) -> None:
        try:
            self._workspace.advise()
        finally:
            self._publish()

    def _publish(self) -> None:
        for update in self._publisher.updates(findings_of(self._workspace.analyses)):
            self._link.text_document_publish_diagnostics(update)

    def _page(self, document: types.TextDocumentIdentifier) -> Page | None:
        self._workspace.refresh()
        path = path_of(document.uri)
        text = self._workspace.buffers.open.get(path) if path else None
        return Page(text, self._workspace.analyses_of(text.path)) if text else None

    def _hover(self, params: types.HoverParams) -> types.Hover | None:
        page = self._page(params.text_document)
        return hover.hover(page, page.text.offset(params.position)) if page else None

    def _complete(self, params: types.CompletionParams) -> list[types.CompletionItem]:
        page = self._page(params.text_document)
        return completion.complete(page, page.text.offset(params.position), self._settings.engine) if page else []

    def _definitions(self, params: types.DefinitionParams) -> list[types.Location]:
        page = self._page(params.text_document)
        return navigation.definitions(page, page.text.offset(params.position), self._workspace.buffers) if page else []

    def _references(self, params: types.ReferenceParams) -> list[types.Location]:
        page = self._page(params.text_document)
        if page is None:
            return []
        offset, buffers = page.text.offset(params.position), self._workspace.buffers
        return navigation.references(page, offset, buffers, with_declaration=params.context.include_declaration)

    def _fixes(self, params: types.CodeActionParams) -> list[types.CodeAction]:
        page = self._page(params.text_document)
        return fixes.quick_fixes(page, params.range, self._workspace.buffers) if page else []


def serve(settings: Settings) -> int:
    logging.getLogger("pygls").setLevel(logging.CRITICAL)  # it logs whole messages, and editors keep such logs
    for number in (signal.SIGINT, signal.SIGTERM):  # nothing needs cleaning up, and pygls would wait for more input
        signal.signal(number, signal.SIG_DFL)
    gc.set_threshold(2_000, 10, 10)  # a command can let its garbage lie, but this runs for days
    return Server(settings).run()
