/* Dateline's widget: <dateline-next> and <dateline-near>. Apache-2.0. The manual is docs/widget.md.
   It writes no markup and no <style>, so it runs under a strict content security policy with Trusted Types. */
(() => {
  "use strict";
  const $ = (selector) => document.querySelector(selector);
  const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];
  const script = document.currentScript || $('script[src*="/widget.js"]');
  if (!script || !document.adoptedStyleSheets || customElements.get("dateline-next")) return;

  const TICK = 250, CONSENT_WAIT = 500, TIMEOUT = 5000, MOST_HISTORY = 20, LONGEST_QUERY = 6000;
  const options = {};
  const words = {
    next: "Read next", near: "Near you", around: "Near {place}", choose: "Choose your town",
    change: "{place} · Change", close: "Close", search: "Town or neighbourhood", locate: "Use my location",
    unlocated: "Your location could not be found.", unknown: "No place found.", empty: "No stories from here yet.",
    paywalled: "Subscribers", popular: "Most read", credit: "Places: GeoNames",
  };

  // Rows have one height whatever they hold, so that a box's size is known before its stories are.
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(`
    :host { display: block; margin-top: 1.5em;
      --line: var(--dateline-line, color-mix(in srgb, currentColor 20%, transparent));
      --accent: var(--dateline-accent, currentColor); --row: var(--dateline-row, 5em) }
    :host([hidden]), [hidden] { display: none !important }
    @media print { :host { display: none } }
    * { box-sizing: border-box; margin: 0; padding: 0; min-width: 0 }
    section { display: grid; grid-template: 3em calc(var(--rows) * var(--row)) 2em / 100%; text-align: start;
      line-height: 1.2; container-type: inline-size; border-top: 2px solid var(--accent) }
    header { display: flex; align-items: center; justify-content: space-between; gap: 1em }
    [role=heading], b { font-family: var(--dateline-font, var(--headlines)); font-weight: 700 }
    [role=heading] { font-size: 1.15em; color: var(--accent); flex: none; max-width: 62% }
    [role=heading], button, small, [role=option] { overflow: hidden; white-space: nowrap; text-overflow: ellipsis }
    a, button, input { color: inherit; font: inherit; background: none; text-decoration: none }
    button, input { border: 1px solid var(--line); border-radius: .3em; padding: .55em .75em }
    button { font-size: .8em; cursor: pointer }
    button:hover, input { border-color: currentColor }
    :focus-visible { outline: 2px solid currentColor; outline-offset: 1px }
    ul { list-style: none }
    .stories li { height: var(--row); border-top: 1px solid var(--line) }
    .stories a { display: flex; height: 100%; align-items: center; gap: .75em }
    .stories span { flex: 1; display: grid; gap: .15em }
    b { display: -webkit-box; -webkit-box-orient: vertical; -webkit-line-clamp: 3; overflow: hidden;
      overflow-wrap: anywhere; font-size: .95em }
    a:hover b, footer a:hover { text-decoration: underline }
    small, footer { font-size: .78em; line-height: 1.3; opacity: .8 }
    img { width: 5em; height: 3.75em; object-fit: cover; border-radius: .2em }
    @container (max-width: 17em) { img { display: none } }
    footer { font-size: .7em; text-align: end; align-self: center }
    footer a { display: inline-block; padding: .5em 0 }
    .picker { display: flex; flex-direction: column; gap: .5em; overflow: auto; padding: 3px }
    .picker > * { flex: none }
    .picker button { align-self: start }
    input::placeholder { color: inherit; opacity: .7 }
    [role=option] { padding: .7em .75em; cursor: pointer; border-radius: .3em; font-size: .9em }
    [role=option]:hover, [aria-selected=true] { background: var(--line); outline: 1px solid transparent }
    [role=status] { font-size: .9em }`);

  function make(tag, attributes = {}, ...children) {
    const element = document.createElement(tag);
    for (const name in attributes) element.setAttribute(name, attributes[name]);
    element.append(...children.filter(Boolean));
    return element;
  }
  const attempt = (action) => { try { return action(); } catch { return undefined; } };
  const webAddress = (text) => attempt(() => (/^https?:$/.test(new URL(text).protocol) ? new URL(text) : undefined));
  const siteOf = (url) => url.hostname.replace(/^(www\d?|m|mobile|amp)\./, "");
  const ours = (url) => url && siteOf(url) === siteOf(location);
  const naming = (url) => url.href.match(/(?<=[?&])(p|story|article|(?!\w*clid)\w*id)=[^&#]*|#[/!].+/gi) || "";
  const isHome = (url) => /^\/(index\.\w+)?$/.test(url.pathname) && !naming(url);
  const withoutJump = (url) => url.href.replace(/#(?![/!]).*/, "");

  /** Resolves to the answer, or to nothing. Not sendBeacon, which would send the site's cookies. */
  function call(path, body) {
    const post = body && { method: "POST", body: JSON.stringify(body), keepalive: true };
    const request = { credentials: "omit", referrerPolicy: "no-referrer", signal: AbortSignal.timeout(TIMEOUT) };
    return fetch(new URL(`v1/${path}`, script.src), { ...request, ...post })
      .then((response) => (response.ok ? response.json() : undefined)).catch(() => {});
  }

  // ---- What is known of the reader. Storage is read and written only with consent.
  let tab, town, page;
  const allowed = () => String(options.consent) === "true" && !navigator.globalPrivacyControl;
  const stored = (area) => attempt(() => JSON.parse(window[area].getItem("dateline")));
  const store = (area, value) => attempt(() => (window[area].setItem("dateline", JSON.stringify(value)), value));

  function remember() {
    const kept = stored("sessionStorage"), random = crypto.getRandomValues(new Uint32Array(4));
    const session = kept?.session || [...random].map((n) => n.toString(36)).join("");
    const earlier = Array.isArray(kept?.history) ? kept.history.filter((story) => story !== page.story) : [];
    // If storage is blocked there is no session, since each page would pass for a new reader.
    tab = store("sessionStorage", { session, history: [...earlier, page.story].filter(Boolean).slice(-MOST_HISTORY) });
    town = town ? (store("localStorage", town), town) : stored("localStorage");
  }

  function forget() {
    tab = undefined;
    for (const area of ["sessionStorage", "localStorage"]) attempt(() => window[area].removeItem("dateline"));
  }

  const who = () => ({ session: tab?.session, reader: (allowed() && options.reader) || undefined, place: town?.id });
  const device = !matchMedia("(pointer: coarse)").matches ? "desktop"
    : Math.min(screen.width, screen.height) < 600 ? "phone" : "tablet";

  // ---- The page: whether it is a story, and where boxes belong on it.
  const canonical = () => $("link[rel=canonical]")?.href;

  let lastHead;
  /** A single-page app may keep the head of its first page. */
  function headIsFresh() {
    const text = canonical() || $$("meta[property]").map((tag) => tag.content).join(), address = withoutJump(location);
    if (text !== lastHead?.text) lastHead = { text, address };
    return lastHead.address === address;
  }

  /** Some plug-ins call every page an article, so the signs of a listing come first. */
  function isStory() {
    const trustHead = headIsFresh(), data = trustHead ? $$('script[type="application/ld+json"]') : [];
    const types = data.flatMap((tag) => attempt(() => JSON.parse(tag.textContent)) || [])
      .flatMap((item) => item?.["@graph"] || item).map((item) => item?.["@type"]).join();
    const listing = "body:is(.home, .archive, .search, .error404, .page[class*=page-id-])";
    if (isHome(location) || $(listing) || /(Collection|SearchResults|Profile)Page/.test(types)) return false;
    const head = (property) => trustHead && $(`meta[property="${property}"]`)?.content, headlines = $$("article h1");
    if (/Article|BlogPosting/.test(types) || head("article:published_time")) return true;
    if (headlines.length === 1 && !headlines[0].closest("a") && !$("article h1 a")) return true;
    return $("body.single-post") || (head("og:type") === "article" && $$("article").length < 4);
  }

  function placeBoxes() {
    const names = String(options.boxes ?? "next near").match(/next|near/g), after = attempt(() => $(options.after));
    if (!names || (options.after && !after) || $("dateline-next, dateline-near")) return;
    if (!options.article && !isStory()) return;
    const scope = $("article h1")?.closest("article") || $("main, [role=main]") || document.body;
    const prose = $$("p", scope).filter((p) => !p.closest("aside, footer, nav, form, dialog, #comments, .comments"));
    const lengths = new Map([[scope, 0]]);
    for (const p of prose) lengths.set(p.parentNode, (lengths.get(p.parentNode) || 0) + p.textContent.length);
    const [[body, most], ...rest] = [...lengths].sort((a, b) => b[1] - a[1]);
    // Text that is cut into many blocks has no one body, so the boxes follow them all.
    const holder = most > 2 * rest.reduce((sum, [, length]) => sum + length, 0) ? body : scope;
    page.placed = make("div", { class: "dateline-boxes" }, ...names.map((name) => make(`dateline-${name}`)));
    Object.assign(page.placed.style, { display: "grid", columnGap: "2em", clear: "both",
      gridTemplateColumns: "repeat(auto-fit, minmax(min(18em, 100%), 1fr))" });
    const last = after || (holder === document.body && prose.at(-1));
    last ? last.after(page.placed) : holder.append(page.placed);
  }

  let lastClick;
  /** Begin a page view, if this is one: on loading, and when a single-page app moves on. */
  function turnPage() {
    const before = page, address = withoutJump(location), key = location.pathname + naming(location);
    const named = headIsFresh() && webAddress(canonical()), given = String(options.article || "");
    const found = () => (isStory() ? (ours(named) && !isHome(named) ? named.href : address) : undefined);
    const story = String(options.article) === "false" ? undefined : given || found();
    // A changed query on the same story, as when tracking parameters are tidied away, is no new view.
    const same = before?.key === key, tidied = same && before.story && options.article === undefined;
    if (tidied || (before && story === before.story && (story || same))) return Object.assign(before, { address, key });
    const mark = location.hash.match(/^#dateline-(next|near)$/), from = webAddress(document.referrer);
    if (mark) history.replaceState(history.state, "", address);
    leave();
    before?.placed?.remove();
    const via = mark?.[1] || (lastClick?.address === address ? lastClick.box : undefined);
    const arrival = () => ({
      via, previous: ours(from) && !isHome(from) ? withoutJump(from) : undefined,
      referrer: ours(from) ? "internal" : from ? siteOf(from) : "direct",
      counted: /reload|back_forward/.test(performance.getEntriesByType("navigation")[0]?.type),
    });
    // A story that is drawn or named late is still the same view.
    const onward = { via, previous: before?.story, referrer: "internal" };
    const origin = !before ? arrival() : same && !before.given ? before : onward;
    page = { ...origin, story, given, address, key, viewed: false, since: performance.now() };
    lastClick = undefined;
    for (const box of boxes) box.reset();
  }

  function countRead() {
    if (!page?.story || !page.viewed || page.counted) return;
    page.counted = true;
    const { story, via, previous, referrer } = page;
    call("reads", [{ article: story, ...who(), context: { device, referrer }, via, previous }]);
  }

  function leave() {
    countRead();
    for (const box of boxes) box.report();
  }

  /** Does whatever is due. Polling follows any router, and needs no patch to the site's History API. */
  let lastAddress, moved = 0, busy;
  async function step() {
    if (document.readyState === "loading") return;
    const address = withoutJump(location), now = performance.now();
    if (address !== lastAddress) {
      if (page) delete options.article;
      [lastAddress, moved] = [address, now];
    }
    // An app needs a moment to draw its new page, and may draw a story some seconds late.
    if (!page || options.article !== undefined) turnPage();
    else if (address !== page.address && now - moved < TICK) return;
    else if (address !== page.address || (!page.story && now - moved < TIMEOUT)) turnPage();
    if (page.story && !page.placed?.isConnected) placeBoxes();
    // A page that is prerendered, or opened in the background, is not being read yet.
    if (document.hidden || document.prerendering) return;
    if (!page.viewed && allowed()) remember();
    page.viewed = true;
    // A consent tool answers a moment after the page loads. Waiting for it keeps the read in its session.
    if (options.consent === undefined && !navigator.globalPrivacyControl && now - page.since < CONSENT_WAIT) return;
    countRead();
    if (busy) return;
    // One box at a time, so that each can leave out the stories of those before it.
    busy = true;
    try {
      for (const box of boxes) if (box.due) await box.load();
    } finally {
      busy = false;
    }
  }

  // ---- The boxes.
  const boxes = new Set();

  class Box extends HTMLElement {
    kind = this.localName.slice("dateline-".length);
    items = [];
    option = (name) => this.getAttribute(name) ?? options[name];
    shows = (name) => String(this.option(name)) !== "false";

    connectedCallback() {
      boxes.add(this);
      if (this.shadowRoot) return this.reset();
      this.heading = make("div", { role: "heading", id: "heading", "aria-level": 2, part: "heading" });
      this.list = make("ul", { class: "stories", role: "list" });
      this.content = make("div", {}, this.list, (this.status = make("p", { role: "status" })));
      this.frame = make("section", { "aria-labelledby": "heading", part: "box" },
        make("header", {}, this.heading), this.content);
      this.attachShadow({ mode: "open" }).adoptedStyleSheets = [sheet];
      this.shadowRoot.append(this.frame);
      this.watcher = new IntersectionObserver((entries) => entries.forEach(this.notice), { threshold: 0.5 });
      this.extend?.();
      this.reset();
    }

    disconnectedCallback() {
      this.report();
      boxes.delete(this);
    }

    reset() {
      this.k = Math.min(Math.max(parseInt(this.option("k")) || 5, 1), 20);
      this.due = true;
      this.asked = this.answer = undefined;
      this.fill([], this.k);
      this.hidden = false;
      this.frame.style.visibility = "hidden";
    }

    async load() {
      const others = [...boxes].flatMap((box) => (box === this ? [] : box.items.map((item) => item.id)));
      const { session, reader, place } = who(), read = [...(tab?.history || (page.story ? [page.story] : []))];
      const serendipity = this.option("serendipity");
      const extra = this.kind === "next" && { reader, device, referrer: page.referrer, serendipity };
      const fixed = Object.entries({ k: this.k, session, place: place || this.option("place"), ...extra });
      const exclude = [page.previous, ...others].filter(Boolean).slice(0, 100), query = () => String(new URLSearchParams([
        ...fixed.filter(([, value]) => value || value === 0),
        ...read.map((id) => ["history", id]), ...exclude.map((id) => ["exclude", id]),
      ]));
      // Proxies refuse a request line over 8 kB.
      while (query().length > LONGEST_QUERY && (read.length > 1 ? read.shift() : exclude.pop()));
      const asked = (this.asked = { session });
      this.due = false;
      const answer = await call(`${this.kind === "next" ? "recommendations" : "near"}?${query()}`);
      if (asked !== this.asked) return;
      const items = (Array.isArray(answer?.items) ? answer.items : [])
        .filter((item) => item?.title && webAddress(item.url) && !others.includes(item.id)).slice(0, this.k);
      // Rows that stay empty are given back only where that moves nothing before the reader's eyes.
      const below = this.getBoundingClientRect().top > innerHeight;
      this.fill(items, below ? Math.max(items.length, this.picker ? Math.min(this.k, 3) : 1) : this.k);
      this.answer = { ...answer, session };
      // A reader who has chosen a town keeps the means to choose another.
      this.hidden = !items.length && !(this.picker && (answer?.place || this.used));
      this.frame.style.visibility = "";
      this.label();
    }

    fill(items, rows) {
      this.report();
      this.watcher.disconnect();
      [this.items, this.seen, this.clicked] = [items, new Set(), new Set()];
      this.list.replaceChildren(...items.map((item) => this.row(item)));
      this.frame.style.setProperty("--rows", rows);
      this.frame.style.setProperty("--headlines", getComputedStyle($("article h1") || $("h1") || this).fontFamily);
    }

    label() {
      this.heading.textContent = this.getAttribute("heading") || words[this.kind];
    }

    row(item) {
      const url = webAddress(item.url), picture = this.shows("images") && webAddress(item.image);
      const note = [item.paywalled && words.paywalled, this.shows("reasons") ? item.reason : item.section];
      // A reason has one line, which a quoted headline would fill.
      const text = note.filter(Boolean).join(" · "), short = text.replace(/“(.{8}\S*) .{6,}”/, "“$1…”");
      const image = picture && make("img", { loading: "lazy", alt: "", src: picture, part: "image" });
      if (image) image.onerror = () => image.remove();
      const link = make("a", { href: url, part: "link" }, make("span", {}, make("b", { part: "title" }, item.title),
        text && make("small", { part: "reason", title: text }, short)), image);
      link.onclick = link.onauxclick = (event) => {
        if (event.button > 1) return;
        this.seen?.add(item.id);
        this.report(!this.clicked.has(item.id) && item.id);
        this.clicked.add(item.id);
        // The next page learns of the box from a fragment, which needs no storage and never reaches a server.
        lastClick = { address: withoutJump(url), box: this.kind };
        if (!url.hash && ours(url)) link.hash = `dateline-${this.kind}`;
        setTimeout(() => (link.href = url));
      };
      const row = Object.assign(make("li", { part: "item" }, link), { story: item.id });
      this.watcher.observe(row);
      return row;
    }

    /** A story is seen when half of it stays in view for a moment. */
    notice = ({ target, intersectionRatio }) => {
      clearTimeout(target.timer);
      if (intersectionRatio < 0.5) return;
      target.timer = setTimeout(() => {
        if (target.isConnected && this.seen?.add(target.story).size === this.items.length) this.report();
      }, TICK);
    };

    /** Each list is reported as seen once: when all of it has been, at a click, or when the reader leaves. */
    report(clicked) {
      const session = tab && this.answer?.session, experiment = this.answer?.experiment || undefined;
      const event = (action, items) => ({ box: this.kind, action, items, session, experiment }), events = [];
      if (this.seen?.size) {
        events.push(event("seen", this.items.map((item) => item.id).filter((id) => this.seen.has(id))));
        this.seen = undefined;
      }
      if (clicked) events.push(event("clicked", [clicked]));
      if (events.length) call("boxes", events);
    }
  }

  /** Near you adds a picker, which takes the list's place and so needs no background of its own. */
  class Near extends Box {
    extend() {
      this.toggle = make("button", { type: "button", "aria-expanded": false, part: "button" });
      this.input = make("input", { role: "combobox", "aria-autocomplete": "list", "aria-controls": "towns",
        autocomplete: "off", spellcheck: false, maxlength: 100, part: "input" });
      this.locate = make("button", { type: "button", part: "button" });
      this.towns = make("ul", { role: "listbox", id: "towns", hidden: "" });
      this.hint = make("p", { role: "status" });
      this.picker = make("div", { class: "picker", hidden: "" }, this.input, this.towns, this.hint, this.locate);
      this.credit = make("a", { href: "https://www.geonames.org/", rel: "noreferrer nofollow" });
      this.heading.after(this.toggle);
      this.frame.append(this.picker, make("footer", {}, this.credit));
      this.toggle.onclick = () => this.open(this.picker.hidden);
      this.locate.onclick = () => this.findReader();
      this.input.oninput = () => {
        clearTimeout(this.typing);
        this.typing = setTimeout(() => this.search(), 120);
      };
      this.picker.onkeydown = (event) => this.press(event);
    }

    label() {
      const place = this.answer?.place, mine = place && (town || place.source === "network");
      const named = (phrase) => phrase.replace("{place}", () => place.name);
      this.heading.textContent = this.getAttribute("heading") ||
        (place && !mine ? named(words.around) : !place && this.items.length ? words.popular : words.near);
      this.toggle.textContent = !this.picker.hidden ? words.close : mine ? named(words.change) : words.choose;
      this.input.placeholder = this.input.ariaLabel = this.towns.ariaLabel = words.search;
      this.locate.textContent = words.locate;
      this.credit.textContent = words.credit;
      this.status.textContent = this.answer && !this.items.length ? words.empty : "";
    }

    open(open) {
      this.used = true;
      [this.picker.hidden, this.content.hidden, this.toggle.ariaExpanded] = [!open, open, open];
      this.input.value = "";
      this.offer([]);
      this.label();
      (open ? this.input : this.toggle).focus();
    }

    async search() {
      const typed = this.input.value;
      const answer = typed.trim() && (await call(`places?${new URLSearchParams({ q: typed })}`));
      if (typed === this.input.value) this.offer(answer?.items?.slice(0, 6) || [], typed.trim() && words.unknown);
    }

    offer(places, otherwise = "") {
      [this.places, this.offered] = [places, this.input.value];
      this.towns.replaceChildren(...places.map((place, n) => Object.assign(
        make("li", { role: "option", id: `town-${n}` }, place.label), { onclick: () => this.choose(place) })));
      [this.towns.hidden, this.input.ariaExpanded] = [!places.length, places.length > 0];
      this.hint.textContent = places.length ? "" : otherwise;
      this.point(0);
    }

    point(n) {
      this.active = n;
      [...this.towns.children].forEach((option, other) => (option.ariaSelected = other === n));
      this.input.setAttribute("aria-activedescendant", this.towns.children[n]?.id || "");
      this.towns.children[n]?.scrollIntoView({ block: "nearest" });
    }

    async press(event) {
      // The site's keyboard shortcuts cannot see into the box, and would take typing for commands.
      event.stopPropagation();
      const move = { ArrowDown: 1, ArrowUp: -1 }[event.key], count = this.places.length;
      if (event.key === "Escape") this.open(false);
      if (event.target !== this.input || event.isComposing || !(move || event.key === "Enter")) return;
      event.preventDefault();
      if (move) return count && this.point((this.active + move + count) % count);
      if (this.offered !== this.input.value) await this.search();
      if (this.places[this.active]) this.choose(this.places[this.active]);
    }

    findReader() {
      const fail = () => this.offer([], words.unlocated), rounded = (degrees) => Math.round(degrees * 100) / 100;
      navigator.geolocation.getCurrentPosition(async ({ coords }) => {
        const position = { latitude: rounded(coords.latitude), longitude: rounded(coords.longitude) };
        const place = (await call("places/nearest", position))?.items?.[0];
        place ? this.choose(place) : fail();
      }, fail, { timeout: 2 * TIMEOUT, maximumAge: 600000 });
    }

    choose({ id, name }) {
      town = { id, name };
      if (allowed()) remember();
      this.open(false);
      for (const box of boxes) box.due ||= box.kind === "near";
      step();
    }
  }

  // ---- Options come from the script tag's data attributes, and from Dateline.push({...}) before or after it loads.
  function configure({ words: translated, ...changes } = {}) {
    const was = allowed();
    // An app that names its story has moved on, even if the next poll has yet to notice.
    if ("article" in changes) lastAddress = withoutJump(location);
    Object.assign(options, changes);
    Object.assign(words, translated);
    if (allowed() && !was && page?.viewed) remember();
    if (!allowed() && (options.consent !== undefined || navigator.globalPrivacyControl)) forget();
    if (was && !allowed()) {
      town = undefined;
      for (const box of boxes) box.reset();
    }
    for (const box of boxes) box.label();
    queueMicrotask(step);
  }

  function readAttribute(attribute) {
    const [, word, name] = attribute.match(/^data-(word-)?(.+)/) || [], value = script.getAttribute(attribute);
    const absent = name === "consent" ? false : undefined;
    if (name) configure(word ? { words: value && { [name]: value } } : { [name]: value ?? absent });
  }

  script.getAttributeNames().forEach(readAttribute);
  new MutationObserver((changes) => changes.forEach((change) => readAttribute(change.attributeName)))
    .observe(script, { attributes: true });
  if (Array.isArray(window.Dateline)) window.Dateline.forEach((changes) => configure(changes));
  window.Dateline = { push: configure };
  customElements.define("dateline-next", class extends Box {});
  customElements.define("dateline-near", Near);

  document.addEventListener("DOMContentLoaded", step);
  document.addEventListener("visibilitychange", () => (document.hidden ? leave() : step()));
  addEventListener("pagehide", leave);
  // A site may withdraw consent by no longer stating it, so a story read without it clears what was kept.
  addEventListener("pagehide", () => page?.story && page.viewed && !allowed() && forget(), { once: true });
  addEventListener("pageshow", (event) => {
    // Back from the cache: the lists stay as the reader left them, but consent may have been withdrawn meanwhile.
    if (!event.persisted || !tab) return;
    town = undefined;
    stored("sessionStorage") ? remember() : configure({ consent: false });
  });
  setInterval(step, TICK);
  step();
})();
