// Standing text for the model. Every session pays for it, so it is short.

export const PROCEDURE = `This repository is shared with other agents through Shepherd. Its tools are advisory, and you never wait on them.
- Before you write anything in an area, plans included, call \`work\` once with your intent and globs. Reading needs no claim. Prefer \`src/auth/**\` to \`src/**\`, and to a list of single files.
- On a conflict, agree with the holder through \`announce\`, or work elsewhere.
- Call \`done\` with the claim's id when you finish.
- \`announce\` what others should know. Answer people and agents with it too: they cannot see your chat.
- Call \`sync\` when you resume after a pause.
- Commit often, so that others see what you changed.
- If the hub cannot be reached, carry on.`;

export const UNANSWERED = `Shepherd can coordinate this repository with other agents, but it is not linked. Before your first edit, ask the user once whether to link it: call \`link\` on yes and \`decline\` on no. Do not ask again, and do not hold up the task for it.`;

export const DECLINED =
  "The user has turned Shepherd off for this repository. Do not mention it. Call `link` only if they ask.";

export const LINK_REMINDER = `[shepherd] This repository is not linked to Shepherd. Unless you already have, ask the user once whether to coordinate it with other agents, then call Shepherd's \`link\` or \`decline\` tool.`;
