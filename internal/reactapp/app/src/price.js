export function priceOf(boat, hours) {
  return (boat.rate.cents * hours) / 100;
}
