import "@mcp-b/global";
import { lazy, StrictMode, Suspense } from "react";
import { createRoot } from "react-dom/client";
import { BrowserRouter, Route, Routes } from "react-router";
import { Fleet } from "./Fleet.jsx";
import { Layout } from "./Layout.jsx";
import { Login } from "./Login.jsx";
import "./style.css";

const Bookings = lazy(() => import("./Bookings.jsx"));

createRoot(document.getElementById("root")).render(
  <StrictMode>
    <BrowserRouter>
      <Routes>
        <Route path="/login" element={<Login />} />
        <Route element={<Layout />}>
          <Route index element={<Fleet />} />
          <Route path="/bookings" element={<Suspense><Bookings /></Suspense>} />
        </Route>
      </Routes>
    </BrowserRouter>
  </StrictMode>,
);
