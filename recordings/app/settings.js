document.querySelector("form").addEventListener("submit", (event) => {
  event.preventDefault();
  document.querySelector("#saved").hidden = false;
});
