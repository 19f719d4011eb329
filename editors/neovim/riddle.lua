-- Riddle for Neovim 0.7 or later. Copy this file to `~/.config/nvim/plugin/riddle.lua`.

local client

local function attach(event)
  vim.bo[event.buf].filetype = "riddle"
  vim.bo[event.buf].commentstring = "// %s"
  vim.bo[event.buf].omnifunc = "v:lua.vim.lsp.omnifunc"
  -- One server finds the package of each file by itself.
  local config = { name = "riddle-lsp", cmd = { "riddle-lsp" }, root_dir = vim.fn.getcwd() }
  if vim.lsp.start then
    return vim.lsp.start(config, { bufnr = event.buf })
  end
  client = client or vim.lsp.start_client(config)
  vim.lsp.buf_attach_client(event.buf, client)
end

vim.api.nvim_create_autocmd({ "BufReadPost", "BufNewFile" }, {
  pattern = "*.rid",
  callback = function(event) attach(event) end,
})
