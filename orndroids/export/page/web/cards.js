// The cards over the picture. Users' names and captions are only ever set as text.

function setText(id, text) {
  Object.assign(element(id), { textContent: text, hidden: !text });
}

const notify = (text) => setText("notice", text);

let hintTimer;
function showHint(text, seconds = 3) {
  setText("hint", text);
  clearTimeout(hintTimer);
  hintTimer = setTimeout(() => setText("hint", ""), 1000 * seconds);
}

function showCaptions(lines) {
  setText("captions", lines.join("\n"));
  markOverflow(element("captions"));
}

function showLegend([title, entries]) {
  const item = (text) => {
    const entry = Object.assign(document.createElement("li"), { title: text });
    // A right-to-left name keeps its own order, and its swatch stays at the left.
    entry.append(Object.assign(document.createElement("bdi"), { textContent: text }));
    return entry;
  };
  const items = entries.map(([name, colour]) => {
    const swatch = document.createElement("i"), entry = item(name);
    swatch.style.background = `rgb(${scale(colour, 255).map(Math.round)})`;
    entry.prepend(swatch);
    return entry;
  });
  element("legend").replaceChildren(...(title ? [item(title)] : []), ...items);
  element("legend").hidden = !items.length;
  markOverflow(element("legend"));
}

// A card that is too long for its place scrolls, and says so until its end is in sight.
function markOverflow(card) {
  const hidden = card.scrollHeight - card.clientHeight;
  card.classList.toggle("scrolls", hidden > 2);
  card.classList.toggle("has-more", hidden - card.scrollTop > 2);
}

function watchCards() {
  for (const card of [element("captions"), element("legend")]) {
    card.onscroll = () => markOverflow(card);
    new ResizeObserver(card.onscroll).observe(card);
    addEventListener("resize", card.onscroll);
  }
}
