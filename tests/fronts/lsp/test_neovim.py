"""The manual's set-up, in a real Neovim."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from tests.support import REPOSITORY

SESSION = r"""
local function until_(condition) assert(vim.wait(60000, condition, 10), 'it took too long') end
local function shown() return vim.diagnostic.get(0) end
local function ask(method)
  local params = vim.lsp.util.make_position_params(0, vim.lsp.get_clients()[1].offset_encoding)
  return vim.lsp.buf_request_sync(0, method, params, 60000)[1].result
end
local seen = {}

vim.cmd.edit('prod.tfvars')
vim.api.nvim_buf_set_lines(0, 0, -1, false, { '/* é😀 */ regoin = "us"' })
until_(function() return #shown() == 2 end)
seen.diagnostics = {}
for _, each in ipairs(shown()) do
  seen.diagnostics[each.code] = vim.api.nvim_buf_get_text(0, each.lnum, each.col, each.end_lnum, each.end_col, {})[1]
end

vim.fn.search('regoin')
vim.lsp.buf.code_action({ apply = true, filter = function(action) return action.title:find('Change') end })
until_(function() return #shown() == 0 end)
seen.fixed = vim.api.nvim_get_current_line()
vim.fn.search('gion')
seen.hover = ask('textDocument/hover').contents.value
vim.lsp.buf.definition()
until_(function() return vim.fn.expand('%:t') ~= 'prod.tfvars' end)
seen.definition = vim.api.nvim_get_current_line()
io.write(vim.json.encode(seen))
"""


def test_a_misspelt_name_is_shown_fixed_explained_and_followed(project):
    (set_up,) = re.findall(r"```lua\n(.*?)```", (REPOSITORY / "docs/editors.md").read_text(), re.DOTALL)
    init, session = project.write("../init.lua", set_up), project.write("../session.lua", SESSION)
    project.setenv(PATH=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    command = ["nvim", "--headless", "-n", "-i", "NONE", "-u", init, "-l", session]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    seen = json.loads(done.stdout)
    assert seen["diagnostics"] == {"undeclared": "regoin", "missing": '/* é😀 */ regoin = "us"'}
    assert seen["fixed"] == '/* é😀 */ region = "us"'
    assert "Where it runs." in seen["hover"]
    assert seen["definition"] == 'variable "region" {'
