// The keyboard in the heatmap: it is one tab stop, and arrows move within it.

let stop = null;

function setTabStop(tile) {
  if (stop) stop.tabIndex = -1;
  stop = tile;
  if (stop) stop.tabIndex = 0;
}

export function keepTabStop(root) {
  if (!stop?.isConnected) setTabStop(root.querySelector(".tile"));
}

// `tilesOf` gives a card's tiles, which may not have been drawn yet.
export function moveByKeys(root, tilesOf) {
  function destination(key, tile) {
    const card = tile.closest(".host");
    const cards = [...root.querySelectorAll(".host")];
    const column = tilesOf(card).indexOf(tile);
    const tilesAt = (offset) => {
      const other = cards[cards.indexOf(card) + offset];
      return other ? tilesOf(other) : [];
    };
    // The same tile of the nearest card in the next row. A group's last row may be short.
    function inNextRow(step) {
      let [at, best] = [cards.indexOf(card) + step, null];
      while (cards[at]?.offsetTop === card.offsetTop) at += step;
      const distance = (other) => Math.abs(other.offsetLeft - card.offsetLeft);
      for (const top = cards[at]?.offsetTop; cards[at] && cards[at].offsetTop === top; at += step) {
        if (!best || distance(cards[at]) < distance(best)) best = cards[at];
      }
      return best && (tilesOf(best)[column] ?? tilesOf(best).at(-1));
    }
    const moves = {
      ArrowRight: () => tile.nextSibling ?? tilesAt(1)[0],
      ArrowLeft: () => tile.previousSibling ?? tilesAt(-1).at(-1),
      ArrowDown: () => inNextRow(1),
      ArrowUp: () => inNextRow(-1),
      Home: () => tilesOf(cards[0])[0],
      End: () => tilesOf(cards.at(-1)).at(-1),
    };
    return moves[key] && (moves[key]() ?? tile);
  }

  root.addEventListener("focusin", ({ target }) => target.matches(".tile") && setTabStop(target));
  root.addEventListener("keydown", (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey || !event.target.matches(".tile")) return;
    const tile = destination(event.key, event.target);
    if (!tile) return;
    event.preventDefault();
    tile.focus();
  });
}
