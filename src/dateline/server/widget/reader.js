// What is known of the reader. Storage is read and written only with consent.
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
