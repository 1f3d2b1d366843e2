addEventListener("DOMContentLoaded", () => {
  const template = document.getElementById("tafl-replay"), SQUARE = +template.dataset.square;
  const KEYS = {
    Home: "Start", ArrowLeft: "Back", ArrowRight: "Next", End: "End", ArrowUp: "Up", ArrowDown: "Down",
  };
  const make = (tag, className = "", textContent = "") =>
    Object.assign(document.createElement(tag), { className, textContent });
  const draw = (tag, attributes) => {
    const shape = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const key in attributes) shape.setAttribute(key, attributes[key]);
    return shape;
  };
  const numberOf = ply => Math.ceil(ply / 2) + (ply % 2 ? "." : "\u2026");

  // The moves come depth first, so the first `plies` of them are the game itself.
  function treeOf(game) {
    const path = [{ ply: 0, children: [], comment: game.comment, main: true }];
    game.moves.forEach(([ply, move, taken, mark = "", comment, note], index) => {
      const parent = path[ply - 1], main = index < game.plies;
      taken = taken ? taken.split(" ") : [];
      path[ply] = { ply, move, taken, mark, comment, note, parent, main, children: [] };
      parent.children.push(path[ply]);
    });
    return path[0];
  }
  const following = node => node.children.find(child => child.main === node.main);

  function listMoves(root, game, list, visit) {
    const stack = [{ node: root, depth: 0 }];
    list.replaceChildren();
    while (stack.length) {
      let { node, depth, ended } = stack.pop();
      const row = list.appendChild(make("p", depth ? "side" : ""));
      row.style.setProperty("--depth", Math.min(depth, 6));
      if (ended) {
        Object.assign(row, { className: "result", textContent: game.ending });
        continue;
      }
      for (let numbered = false, others = []; node && !others.length; ) {
        const here = node;
        if (node.move) {
          node.button = make("button", "", node.move + node.mark);
          if (node.ply % 2 || !numbered) node.button.prepend(make("span", "number", numberOf(node.ply) + " "));
          node.button.tabIndex = -1;
          node.button.onclick = () => visit(here);
          row.append(node.button, " ");
        }
        if (node.comment) row.append(make("span", "comment", node.comment), " ");
        numbered = node.move && !node.comment;
        if (node.parent && following(node.parent) === node) others = node.parent.children.slice(1);
        node = following(here);
        if (!node && here.main) {
          stack.push(...here.children.map(node => ({ node, depth: 1 })).reverse(), { ended: true });
        } else if (node && others.length) stack.push({ node, depth });
        stack.push(...others.map(node => ({ node, depth: depth + 1 })).reverse());
      }
    }
  }

  function open(host) {
    const games = JSON.parse(host.querySelector("script").textContent);
    const boards = host.querySelector("template").content.children;
    const shadow = host.attachShadow({ mode: "open" }), find = name => shadow.querySelector(name);
    shadow.append(template.content.cloneNode(true));
    const picker = find("select"), list = find(".moves"), said = find(".said"), play = find("[name=Play]");
    let game, root, now, pieces, signals, timer;

    const placeOf = square => [(square.charCodeAt(0) - 97) * SQUARE, (game.size - square.slice(1)) * SQUARE];

    function showBoard() {
      const standing = new Map(pieces), path = [];
      for (let node = now; node.move; node = node.parent) path.push(node);
      const squares = new Map([...pieces].map(([square, piece]) => [piece, square]));
      for (const node of path.reverse()) {
        const [origin, target] = node.move.split("-"), piece = standing.get(origin);
        standing.delete(origin);
        standing.set(target, piece);
        squares.set(piece, target);
        node.taken.forEach(square => standing.delete(square));
      }
      for (const [piece, square] of squares) {
        const [x, y] = placeOf(square);
        piece.style.transform = `translate(${x + SQUARE / 2}px, ${y + SQUARE / 2}px)`;
        piece.style.opacity = +(standing.get(square) === piece);
      }
      signals.replaceChildren(
        ...(now.move?.split("-") ?? []).map(placeOf).map(([x, y]) =>
          draw("rect", { class: "lit", x, y, width: SQUARE, height: SQUARE })),
        ...(now.taken ?? []).map(placeOf).map(([x, y]) =>
          draw("path", { class: "taken", d: `M${x + SQUARE / 2 - 6} ${y + SQUARE / 2 - 6}l12 12m0-12-12 12` })),
      );
    }

    function showWords() {
      const move = now.move ? `${numberOf(now.ply)} ${now.move}${now.mark}` : `The ${game.turn} begin`;
      const state = !now.main ? "a side line" : following(now) ? "" : game.ending;
      said.replaceChildren(
        make("b", "", [move, state].filter(Boolean).join(" \u00b7 ")),
        make("p", "comment", now.comment), make("p", "note", now.note),
      );
      for (const other of now.parent?.children ?? []) {
        if (other === now) continue;
        const label = `${other.main ? "Played:" : "Or"} ${other.move}${other.mark}`;
        said.appendChild(make("button", "", label)).onclick = () => (visit(other), host.focus({ preventScroll: true }));
      }
    }

    function show(node) {
      now?.button?.classList.remove("now");
      (now = node).button?.classList.add("now");
      showBoard();
      showWords();
      const top = now.button?.offsetTop ?? 0;
      if (top < list.scrollTop || top > list.scrollTop + list.clientHeight - 40) {
        list.scrollTop = top - list.clientHeight / 3;
      }
    }

    function pause() {
      timer = clearInterval(timer);
      play.textContent = play.ariaLabel = play.title = "Play";
    }
    const visit = node => (pause(), node && show(node));
    const sibling = step => now.parent?.children[now.parent.children.indexOf(now) + step];
    const actions = {
      Start: () => visit(root),
      Back: () => visit(now.parent),
      Next: () => visit(following(now)),
      Up: () => visit(sibling(-1)),
      Down: () => visit(sibling(1)),
      End() {
        let last = now;
        while (following(last)) last = following(last);
        visit(last);
      },
      Play() {
        if (timer) return pause();
        show(following(now) ?? root);
        timer = setInterval(() => (following(now) ? show(following(now)) : pause()), 900);
        play.textContent = play.ariaLabel = play.title = "Pause";
      },
    };

    function choose() {
      game = games[picker.selectedIndex];
      const board = boards[game.board].cloneNode(true);
      signals = board.appendChild(draw("g", {}));
      pieces = new Map(Object.entries(game.pieces).map(([square, kind]) => {
        const piece = board.appendChild(find(`.stock [data-piece="${kind}"]`).cloneNode(true));
        piece.classList.add("piece");
        return [square, piece];
      }));
      find(".players").textContent = [["attackers", "Attackers (dark)"], ["defenders", "Defenders (pale)"]]
        .filter(([side]) => game.players[side] || game.ratings[side])
        .map(([side, name]) => `${name}: ${[game.players[side], game.ratings[side]].filter(Boolean).join(", ")}`)
        .join("\n");
      find(".facts").textContent = game.facts;
      listMoves((root = treeOf(game)), game, list, visit);
      find(".board").replaceChildren(board);
      visit(root);
    }

    find("h2").textContent = host.dataset.title;
    games.forEach((each, index) => picker.add(new Option(`${index + 1}. ${each.pairing}: ${each.ending}`)));
    picker.hidden = games.length < 2;
    picker.onchange = choose;
    shadow.querySelectorAll("nav button").forEach(button => (button.onclick = actions[button.name]));
    (document.body.classList.contains("tafl-alone") ? document : host).addEventListener("keydown", event => {
      const action = KEYS[event.key], vertical = action === "Up" || action === "Down";
      if (!action || event.altKey || event.ctrlKey || event.metaKey) return;
      if (vertical && (shadow.activeElement === picker || !(now.parent?.children.length > 1))) return;
      event.preventDefault();
      actions[action]();
    });
    choose();
  }

  // A report may hold hundreds, so each is built when it comes near the screen.
  const watcher = new IntersectionObserver(entries => {
    for (const { target, isIntersecting } of entries) {
      if (isIntersecting && !target.shadowRoot) open(target);
    }
  }, { rootMargin: "600px" });
  document.querySelectorAll(".tafl-replay").forEach((host, index) => {
    if (index || !document.body.classList.contains("tafl-alone")) watcher.observe(host);
    else open(host);
  });
});
