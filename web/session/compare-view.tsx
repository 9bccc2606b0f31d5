import type { ReactNode } from "react";
import { useParams } from "wouter";
import { useHerd } from "../data/live";
import { Page } from "../ui/layout";

export function CompareView(): ReactNode {
  const { group } = useParams<{ group: string }>();
  const variants = useHerd().filter(({ variantGroup }) => variantGroup === group);
  return <Page title="Compare">{variants.map(({ desig }) => desig).join(", ")}</Page>;
}
