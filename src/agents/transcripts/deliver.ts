import type { Chat, Reading } from "./reader.ts";

/** Hands over a chat, if there is one. Even with no turn it may bring a title, or show that what is stored is wrong. */
export async function deliver(reading: Reading, chat: Chat | undefined): Promise<void> {
  if (chat && (chat.turns.length > 0 || chat.isInternal || (chat.isTail ? chat.title : chat.times?.size)))
    await reading.onChat(chat);
}
