// A view, as it could be written against the first release.

/** @param {import('../../../../../host-web/js/view.js').Play} play */
export function show(play) {
  const [button, output] = ['button', 'output'].map((tag) => play.root.appendChild(document.createElement(tag)));
  button.textContent = 'Hatch';
  button.onclick = () => play.send('Hatch');
  play.keys((event) => event.type === 'keydown' && event.code === 'KeyH' && play.send('Hatch'));
  play.on('event', ({ first }) => first && play.toast('News'));
  play.animate(() => {
    const { ants } = play.match.world.tables;
    const own = [...Array(ants.length).keys()].filter((row) => ants.get(row).owner === play.seat).length;
    output.textContent = `${play.nameOf(0)} has ${own}`;
    output.style.color = play.colourOf(0);
    play.setScore(0, `${own} ants`, 1);
  });
}
