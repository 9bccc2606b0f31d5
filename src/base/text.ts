const ESCAPE_SEQUENCES = /\x1b\[[0-?]*[ -/]*[@-~]|\x1b[\]P^_X][^\x07\x1b\n]*(?:\x07|\x1b\\)/g;
const CONTROLS_AND_BIDI = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** Makes someone else's text safe for a terminal. Tabs and line feeds stay. */
export function stripControls(text: string): string {
  return text.replace(ESCAPE_SEQUENCES, "").replace(CONTROLS_AND_BIDI, "");
}

/** Hands someone else's text to a model as labelled data that cannot close its own fence. */
export function fenceUntrusted(label: string, text: string): string {
  const body = stripControls(text).replace(/<(?=\s*\/?\s*untrusted)/gi, "&lt;");
  return `<untrusted-data source=${JSON.stringify(label.replace(/[<>]/g, ""))}>\n${body}\n</untrusted-data>`;
}

/** At most `max` UTF-16 units, ending in an ellipsis when cut. */
export function truncate(text: string, max: number): string {
  return text.length <= max ? text : `${text.slice(0, max - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}
