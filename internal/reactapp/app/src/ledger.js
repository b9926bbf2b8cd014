import { useSyncExternalStore } from "react";
import { priceOf } from "./price.js";

const stored = () => localStorage.getItem("bookings") ?? "[]";
const listeners = new Set();

function store(bookings) {
  localStorage.setItem("bookings", JSON.stringify(bookings));
  for (const listener of listeners) listener();
}

function subscribe(listener) {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export const useBookings = () => JSON.parse(useSyncExternalStore(subscribe, stored));

export function book(boat, hours) {
  const booking = { id: crypto.randomUUID(), boat: boat.id, hours, total: priceOf(boat, hours) };
  store([...JSON.parse(stored()), booking]);
  return booking;
}

export function cancel(id) {
  const bookings = JSON.parse(stored());
  store(bookings.filter((booking) => booking.id !== id));
  return bookings.some((booking) => booking.id === id);
}
