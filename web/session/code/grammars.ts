import { refractor } from "refractor";
import docker from "refractor/docker";
import elixir from "refractor/elixir";
import graphql from "refractor/graphql";
import hcl from "refractor/hcl";
import toml from "refractor/toml";
import tsx from "refractor/tsx";

for (const grammar of [docker, elixir, graphql, hcl, toml, tsx]) refractor.register(grammar);

// File endings that are not already a grammar's name.
refractor.alias({
  bash: ["zsh"],
  c: ["h"],
  cpp: ["cc", "cxx", "hpp"],
  elixir: ["ex", "exs"],
  hcl: ["tf"],
  javascript: ["mjs", "cjs"],
  json: ["jsonc", "jsonl"],
  markup: ["vue", "svelte"],
  perl: ["pl"],
  rust: ["rs"],
  typescript: ["mts", "cts"],
});

export { refractor };
