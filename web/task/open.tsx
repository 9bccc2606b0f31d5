import { openDialog } from "../ui/dialog";
import { NewTask } from "./new-task";

export function openNewTask(): void {
  openDialog((close) => <NewTask close={close} />);
}
