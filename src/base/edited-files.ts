/** The files that one of an agent's editing tools is about to write, as its hook's `tool_input` names them. */
export function editedFiles({ file_path, notebook_path, command }: Record<string, unknown> = {}): string[] {
  const patched = String(command).matchAll(/^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm);
  return [file_path, notebook_path, ...Array.from(patched, (match) => match[1])].filter(
    (path) => typeof path === "string",
  );
}
