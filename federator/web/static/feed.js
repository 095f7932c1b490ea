// Fetches the current view's data, again and again, and knows how old it is.

const PATIENCE_MS = 20_000;
const RETRY_MS = 2000;
const REPORT_MS = 60_000; // a report reads the whole history, so it is not asked for at every refresh
const SUBJECTS_KEPT = 20;
const isReport = (url) => url.includes("/report/");

// A request that federator refuses, for a bad time or an unreadable store, gives {refused} for the view to show.
async function getJson(url, signal) {
  // A browser refuses to fetch a relative URL from a page whose own has a password in it.
  const reply = await fetch(new URL(url, location.origin + location.pathname), { signal, cache: "no-store" });
  if (reply.ok) return reply.json();
  const text = await reply.text();
  if (reply.status === 400 || (reply.status === 503 && text.startsWith("cannot read"))) return { refused: text.trim() };
  const starting = reply.status === 503 && text.startsWith("federator is not ready");
  const why = starting
    ? "federator is starting, and has not tried every target yet."
    : `federator cannot be reached: the reply was HTTP ${reply.status}.`;
  throw Object.assign(new Error(why), { why });
}

// A request is {subject, interval, urls, later}. Each function in `later` gives more URLs, from the replies so far.
export class Feed {
  data = null; // one reply for each URL, and null where there was no URL
  answered = null; // the request that the data is for
  received = 0;
  failure = "";
  onChange = () => {};
  #wanted = null;
  #request = null;
  #timer = 0;
  #recent = new Map(); // by URL
  #last = new Map(); // by subject, what was last on show, for when federator cannot be reached

  get interval() {
    return this.#wanted.interval;
  }

  // While the subject stays, the old data stays on show until the new has come.
  follow(wanted) {
    const before = this.#wanted;
    if (JSON.stringify(wanted) === JSON.stringify(before)) return;
    this.#wanted = wanted;
    if (wanted.subject !== before?.subject) {
      // While federator is away, there is no use in waiting for it first.
      const known = this.failure && this.#last.get(wanted.subject);
      [this.data, this.answered, this.received] = known || [null, null, 0];
    }
    this.refresh({ reuse: !this.failure });
  }

  // With `reuse`, a reply that is still fresh is not asked for again, so typing a search fetches no heatmap.
  async refresh({ reuse = false } = {}) {
    clearTimeout(this.#timer);
    this.#request?.abort();
    const [wanted, request] = [this.#wanted, (this.#request = new AbortController())];
    const deadline = setTimeout(() => request.abort(), PATIENCE_MS);
    for (const [url, { time }] of this.#recent) {
      const lasts = isReport(url) && this.data ? REPORT_MS : reuse ? this.interval : 0;
      if (Date.now() - time >= lasts) this.#recent.delete(url);
    }
    let [data, failure, oldest] = [[], "", Infinity];
    const get = async (url) => {
      if (!url) return null;
      const reply = this.#recent.get(url) ?? { body: await getJson(url, request.signal), time: Date.now() };
      this.#recent.set(url, reply);
      oldest = Math.min(oldest, isReport(url) ? Date.now() : reply.time);
      return reply.body;
    };
    try {
      for (const urls of [() => wanted.urls, ...(wanted.later ?? [])]) {
        data = [...data, ...(await Promise.all(urls(data).map(get)))];
      }
    } catch (error) {
      failure = error.why ?? "federator cannot be reached.";
    }
    clearTimeout(deadline);
    if (request !== this.#request) return;
    this.failure = failure;
    if (!failure) this.#keep(wanted, [data, wanted, oldest]);
    [this.data, this.answered, this.received] = this.#last.get(wanted.subject) ?? [null, null, 0];
    const wait = failure ? Math.min(this.interval, RETRY_MS) : oldest + this.interval - Date.now();
    this.#timer = setTimeout(() => this.refresh(), wait);
    this.onChange();
  }

  #keep({ subject }, shown) {
    this.#last.delete(subject);
    this.#last.set(subject, shown);
    const [oldest] = [...this.#last].find(([, [, { view }]]) => view !== "fleet") ?? [];
    if (this.#last.size > SUBJECTS_KEPT) this.#last.delete(oldest);
  }
}
