let current = null;

function follow(player, playhead) {
  playhead.style.setProperty("--played", player.currentTime / player.duration || 0);
  if (!player.paused) requestAnimationFrame(() => follow(player, playhead));
}

for (const comparison of document.querySelectorAll(".comparison")) {
  const playhead = comparison.querySelector(".playhead");
  for (const player of comparison.querySelectorAll("audio")) {
    player.addEventListener("play", () => {
      if (current && current !== player && !current.paused) {
        if (comparison.contains(current)) player.currentTime = current.currentTime;
        current.pause();
      }
      current = player;
      playhead.hidden = false;
      follow(player, playhead);
    });
    player.addEventListener("ended", () => (playhead.hidden = true));
  }
}
