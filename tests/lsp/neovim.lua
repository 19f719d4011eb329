-- What a user does in Neovim. `editors.rs` runs this, and then reads the files that it saved.

local function wait(what, condition)
  assert(vim.wait(120000, condition, 10), "never happened: " .. what)
end

local function line(number)
  return vim.api.nvim_buf_get_lines(0, number - 1, number, true)[1]
end

local function session()
  vim.cmd("edit src/main.rid")
  wait("a diagnostic", function() return #vim.diagnostic.get(0) > 0 end)
  local conflict = vim.diagnostic.get(0)[1]
  assert(conflict.code == "E0300" and conflict.lnum == 5, vim.inspect(conflict))

  vim.cmd("5s/&//")
  wait("the error going away", function() return #vim.diagnostic.get(0) == 0 end)

  vim.fn.cursor(4, line(4):find("start"))
  vim.lsp.buf.rename("initial")
  wait("the rename", function() return line(4):find("initial") ~= nil end)

  vim.cmd("6s/push(2);/cle/")
  local params = { textDocument = { uri = vim.uri_from_bufnr(0) }, position = { line = 5, character = #line(6) } }
  local _, reply = next(vim.lsp.buf_request_sync(0, "textDocument/completion", params, 120000))
  local item = vim.tbl_filter(function(each) return each.label == "clear" end, reply.result.items)[1]
  vim.lsp.util.apply_text_edits({ assert(item, "`clear` is not offered").textEdit }, vim.api.nvim_get_current_buf(), "utf-16")
  vim.cmd("6s/$/();/")
  vim.cmd("wall")
end

vim.schedule(function()
  local ok, problem = xpcall(session, debug.traceback)
  if not ok then io.stderr:write(problem, "\n") end
  vim.cmd(ok and "qall!" or "cquit!")
end)
