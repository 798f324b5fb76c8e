// The page: whether it is a story, and where boxes belong on it.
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
