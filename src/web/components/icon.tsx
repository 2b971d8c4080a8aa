const outlines = {
  search: "M17 10.5a6.5 6.5 0 1 1-13 0 6.5 6.5 0 0 1 13 0M15.5 15.5 20 20",
  notes: "M6 3.5h8l4 4v13H6zM14 3.5v4h4M9 12h6M9 16h6",
  chats: "M4 5h16v11h-9l-4.5 4v-4H4z",
  graph:
    "M8 6a2 2 0 1 1-4 0 2 2 0 0 1 4 0M21 9a2 2 0 1 1-4 0 2 2 0 0 1 4 0M12 18a2 2 0 1 1-4 0 2 2 0 0 1 4 0M8 6.5l9 2M6.7 8l2.6 8M17.5 10.5l-6 6",
  review: "M21 12a9 9 0 1 1-18 0 9 9 0 0 1 18 0M8 12.5l3 3 5-6.5",
  skills: "M12 3 20 7.5v9L12 21l-8-4.5v-9zM4 7.5l8 4.5 8-4.5M12 12v9",
  usage: "M4 20h16M7 16v-5M12 16V5M17 16V9",
  status: "M3 12h4l3-7 4 14 3-7h4",
  light: "M19.5 14.5A8 8 0 0 1 9.5 4.5a8 8 0 1 0 10 10",
  dark: "M16 12a4 4 0 1 1-8 0 4 4 0 0 1 8 0M12 3v2M12 19v2M3 12h2M19 12h2M5.6 5.6 7 7M17 17l1.4 1.4M5.6 18.4 7 17M17 7l1.4-1.4",
  keyboard: "M3 6h18v12H3zM7 10h.01M12 10h.01M17 10h.01M8 14h8",
  warning: "M12 4 21 20H3zM12 10v4M12 17h.01",
  chevron: "m9 6 6 6-6 6",
};
export type IconName = keyof typeof outlines;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={outlines[name]} />
    </svg>
  );
}
