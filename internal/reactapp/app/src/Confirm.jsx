import * as Dialog from "@radix-ui/react-dialog";
import { useState } from "react";

// useConfirm returns a function that asks the person, and the dialog in which they answer.
export function useConfirm() {
  const [question, setQuestion] = useState(null);
  const ask = (text) => new Promise((resolve) => setQuestion({ text, resolve }));

  function answer(agreed) {
    question.resolve(agreed);
    setQuestion(null);
  }

  const dialog = (
    <Dialog.Root open={question !== null} onOpenChange={() => answer(false)}>
      <Dialog.Portal>
        <Dialog.Overlay className="overlay" />
        <Dialog.Content className="card dialog">
          <Dialog.Title>Book this boat?</Dialog.Title>
          <Dialog.Description>{question?.text}</Dialog.Description>
          <button onClick={() => answer(true)}>Confirm booking</button>
          <Dialog.Close>Not now</Dialog.Close>
        </Dialog.Content>
      </Dialog.Portal>
    </Dialog.Root>
  );
  return [ask, dialog];
}
