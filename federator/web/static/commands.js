// The commands that the page offers for copying. It runs none of them.

const hex = (character) => `\\x${character.charCodeAt(0).toString(16).padStart(2, "0")}`;

// One word for a shell. A control character is spelled out, since pasted as it is, it would act on the terminal.
function quoted(text) {
  if (/^[\w.:/@+,-]+$/.test(text)) return text;
  if (/[\0-\x1f\x7f]/.test(text)) return `$'${text.replace(/[\0-\x1f\x7f'\\!]/g, hex)}'`;
  return `'${text.replaceAll("'", "'\\''")}'`;
}

function command(words, options) {
  const url = new URL(".", location.origin + location.pathname).href.replace(/\/$/, "");
  const flags = Object.entries({ ...options, url }).map(([name, value]) => `--${name} ${quoted(value)}`);
  return ["federator", words, ...flags].join(" ");
}

// A name alone would also take the host of that name in another cluster.
const naming = ({ host, cluster }) =>
  cluster ? { match: `{host=${JSON.stringify(host)},cluster=${JSON.stringify(cluster)}}` } : { host };

export const clearCommand = ({ host, cluster, id }) =>
  command("clear", { host, ...(cluster && { cluster }), finding: id });
export const startCommand = (host, reason) => command("maintenance start", { ...naming(host), for: "2h", reason });
export const endCommand = (host) => command("maintenance end", naming(host));
