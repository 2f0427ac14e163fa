// Keeps the address bar in step with the experiment, without adding to the browser's history.
export default function ({ data }) {
  const address = new URL(window.location.href)
  address.search = new URLSearchParams(data.parameters).toString()
  if (address.href !== window.location.href) window.history.replaceState(window.history.state, "", address)
}
