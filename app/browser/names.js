// Names beside points, as many and as whole as there is room for. Only the browser knows how much that is.

const SIDES = [[0, -1], [0, 1], [1, 0], [-1, 0], [0.8, -0.8], [-0.8, -0.8], [0.8, 0.8], [-0.8, 0.8]]

// Boxes are [x, y, half the width, half the height].
const overlap = (a, b) => Math.max(0, a[2] + b[2] - Math.abs(a[0] - b[0])) * Math.max(0, a[3] + b[3] - Math.abs(a[1] - b[1]))

// `points` are {x, y, size, name, value} in pixels, the most important first; one with no name or value is only kept
// clear. Each name goes to the side where it covers least, and one that would cover another name is left out.
function placeNames(points, { width, height }, { size: lettering, family }, taken = []) {
  const measure = Object.assign(pen(1, 1), { font: `${lettering}px ${family}` })
  const marks = points.map(({ x, y, size }) => [x, y, size / 2, size / 2])
  const longest = Math.max(12, Math.min(40, Math.floor(width / lettering / 1.5)))
  let room = 0.15 * width * height // more would hide the picture
  return points.flatMap((point, index) => {
    const { x, y, size, name = "", value = "" } = point
    const letters = [...name]
    const offers = [...new Set([longest, 12, 8].map(most => Math.min(most, letters.length)))].flatMap(length => {
      const cut = length < letters.length ? `${letters.slice(0, length - 1).join("").trimEnd()}…` : name
      const text = [cut, value].filter(Boolean).join(": ")
      const [wide, tall] = [measure.measureText(text).width / 2 + 2, 0.48 * lettering]
      return SIDES.map(([across, down]) => [x + across * (size / 2 + wide + 2), y + down * (size / 2 + tall + 2), wide, tall])
        .filter(spot => text && spot[0] > wide && spot[0] < width - wide && spot[1] > tall && spot[1] < height - tall)
        .filter(spot => !taken.some(other => overlap(spot, other)))
        .map(spot => {
          const covered = marks.reduce((sum, mark) => sum + overlap(spot, mark), 0)
          const outwards = Math.hypot(spot[0] - width / 2, spot[1] - height / 2) - Math.hypot(x - width / 2, y - height / 2)
          const [own, ...others] = [marks[index], ...marks].map(mark => Math.hypot(Math.max(0, Math.abs(mark[0] - spot[0]) - wide), Math.max(0, Math.abs(mark[1] - spot[1]) - tall)))
          const mistakable = others.filter(distance => distance < own + lettering / 2).length > 1
          return { spot, text, covered, cost: covered + 25 * mistakable + 4 * (letters.length - length) - Math.sign(outwards) * Math.min(8, Math.abs(outwards)) }
        })
        .filter(({ covered }) => covered < 1.2 * wide * tall)
    })
    const [best] = offers.sort((a, b) => a.cost - b.cost)
    if (!best || (room -= 4 * best.spot[2] * best.spot[3]) < 0) return []
    taken.push(best.spot)
    return { index, text: best.text, across: best.spot[0] - x, down: best.spot[1] - y }
  })
}

// The same as annotations, for points in a figure's own units. Its one panel has fixed ranges, and margins to match.
function withNames({ data, layout }, points, xaxis = "x") {
  const [{ l, r, t, b }, yaxis] = [layout.margin, xaxis.replace("x", "y")]
  const box = { width: layout.width - l - r, height: layout.height - t - b }
  const [[left, right], [bottom, top]] = [xaxis, yaxis].map(name => layout[name.replace(/./, "$&axis")].range)
  const inPixels = ({ x, y }) => ({ x: (box.width * (x - left)) / (right - left), y: (box.height * (top - y)) / (top - bottom) })
  const font = { size: layout.font.size - 1, family: layout.font.family }
  const numbers = layout.annotations.filter(note => note.bgcolor).map(note => [...Object.values(inPixels(note)), 0.27 * font.size * note.text.length, font.size / 2])
  const names = placeNames(points.map(point => ({ ...point, ...inPixels(point) })), box, font, numbers).map(({ index, text, across, down }) => {
    const { x, y } = points[index]
    return { x, y, xref: xaxis, yref: yaxis, xshift: across, yshift: -down, text: escaped(text), showarrow: false, borderpad: 0, font }
  })
  return { data, layout: { ...layout, annotations: [...layout.annotations, ...names] } }
}
