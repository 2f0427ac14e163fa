// Messages that travel along a neighbourhood's edges, a layer at a time. figures/networks.py says what they hold.

const WAVE_MS = 1400
const STAGGER_MS = 280 // between those that are written out, so that they do not arrive in a heap

async function playWaves(view) {
  const { plot, waves, factor } = view
  const track = element("div", { className: "gcn-waves" })
  plot.querySelector(".gcn-waves")?.remove()
  if (!waves?.length) return
  plot.append(track)
  track.style.fontSize = `${13 * factor}px`
  const box = panelOf(plot, "x")
  const at = ([x, y]) => `${box.left + box.x(x)}px ${box.top + box.y(y)}px`
  for (const { title, messages } of waves) {
    if (!track.isConnected) return
    const pills = messages.map(({ text, strength }) => {
      const pill = element("span", { className: strength > 0 ? "positive" : "negative" }, text)
      if (!text) pill.style.padding = `${(2 + 5 * Math.abs(strength)) * factor}px`
      return pill
    })
    track.replaceChildren(element("b", {}, title), ...pills)
    let written = 0
    const journeys = messages.map(({ from, to, text }, index) => {
      const steps = { translate: [at(from), at(from), at(to)], offset: [0, 0.25, 1] }
      const timing = { duration: WAVE_MS, delay: text ? STAGGER_MS * written++ : 0, fill: "both" }
      pills[index].animate({ opacity: [0, 1, 1, 0], offset: [0, 0.1, 0.8, 1] }, timing)
      return pills[index].animate(steps, timing).finished
    })
    await Promise.allSettled(journeys)
  }
  track.remove()
}
