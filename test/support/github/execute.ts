// Runs a query against GitHub's published schema, under the limits that GitHub adds to it.
import { readFileSync } from "node:fs";
import {
  buildSchema,
  type DocumentNode,
  execute,
  type GraphQLFieldResolver,
  type GraphQLNamedType,
  type GraphQLObjectType,
  GraphQLInt,
  type GraphQLSchema,
  getArgumentValues,
  getNamedType,
  getOperationAST,
  Kind,
  parse,
  responsePathAsArray,
  type SelectionSetNode,
  validate,
} from "graphql";
import { Refusal } from "./views";

const MAX_PAGE_SIZE = 100;
const MAX_NODES = 500_000;

let cachedSchema: GraphQLSchema | undefined;

function schema() {
  if (!cachedSchema) {
    const path = new URL("schema.graphql", import.meta.resolve("@octokit/graphql-schema"));
    cachedSchema = buildSchema(readFileSync(path, "utf8"), { assumeValid: true, noLocation: true });
    // GitHub's run and job ids exceed the 32 bits that their type allows.
    GraphQLInt.serialize = Number;
  }
  return cachedSchema;
}

export interface QueryError {
  message: string;
  type?: string;
  path?: readonly (string | number)[];
  extensions?: Record<string, string>;
}

export interface Prepared {
  document: DocumentNode;
  name: string;
  isMutation: boolean;
  points: number;
  nodeCount: number;
  errors: QueryError[];
}

/** Validates and prices a query. `missingFields` are as `PullRequest.stack`, for an older Enterprise Server. */
export function prepare(query: string, variables: Record<string, unknown>, missingFields: string[]): Prepared {
  const document = parse(query, { noLocation: true });
  const operation = getOperationAST(document);
  const errors: QueryError[] = validate(schema(), document).map(({ message }) => ({
    message,
    extensions: { code: "invalid" },
  }));
  let [requests, nodeCount] = [0, 0];

  const walk = (selections: SelectionSetNode | undefined, type: GraphQLNamedType, parents: number) => {
    for (const node of selections?.selections ?? []) {
      if (node.kind !== Kind.FIELD) {
        const fragments = document.definitions.filter((definition) => definition.kind === Kind.FRAGMENT_DEFINITION);
        const fragment =
          node.kind === Kind.INLINE_FRAGMENT ? node : fragments.find(({ name }) => name.value === node.name.value);
        walk(fragment?.selectionSet, schema().getType(fragment?.typeCondition?.name.value ?? "") ?? type, parents);
        continue;
      }
      const fieldName = node.name.value;
      if (fieldName === "__typename") continue;
      if (missingFields.includes(`${type.name}.${fieldName}`)) {
        const extensions = { code: "undefinedField", typeName: type.name, fieldName };
        errors.push({ message: `Field '${fieldName}' doesn't exist on type '${type.name}'`, extensions });
        continue;
      }
      if (!node.selectionSet) continue;
      const field = (type as GraphQLObjectType).getFields()[fieldName];
      const inner = getNamedType(field.type);
      const { first, last, ids } = getArgumentValues(field, node, variables) as {
        first?: number;
        last?: number;
        ids?: string[];
      };
      const size = first ?? last ?? ids?.length;
      if (inner.name.endsWith("Connection")) {
        requests += parents;
        nodeCount += parents * (size ?? 0);
        if (size === undefined) {
          const message = `You must provide a \`first\` or \`last\` value to properly paginate the \`${fieldName}\` connection.`;
          errors.push({ type: "MISSING_PAGINATION_BOUNDARIES", message });
        }
      }
      if (size !== undefined && (size < 1 || size > MAX_PAGE_SIZE)) {
        errors.push({
          type: "EXCESSIVE_PAGINATION",
          message: `Requesting ${size} records on \`${fieldName}\` exceeds the limit.`,
        });
      }
      walk(node.selectionSet, inner, parents * (size ?? 1));
    }
  };
  if (operation && errors.length === 0)
    walk(operation.selectionSet, schema().getRootType(operation.operation) as GraphQLObjectType, 1);
  if (nodeCount > MAX_NODES) {
    errors.push({ type: "MAX_NODE_LIMIT_EXCEEDED", message: `This query requests up to ${nodeCount} possible nodes.` });
  }
  const points = Math.max(1, Math.round(requests / 100));
  return {
    document,
    name: operation?.name?.value ?? "",
    isMutation: operation?.operation === "mutation",
    points,
    nodeCount,
    errors,
  };
}

function connection(items: unknown[] & { extras?: object }, { first, last, after, before }) {
  let [start, end] = [after ? Number(after) + 1 : 0, before ? Number(before) : items.length];
  if (first) end = Math.min(end, start + first);
  if (last) start = Math.max(start, end - last);
  const [startCursor, endCursor] = end > start ? [String(start), String(end - 1)] : [null, null];
  const pageInfo = { hasNextPage: end < items.length, hasPreviousPage: start > 0, startCursor, endCursor };
  return { ...items.extras, totalCount: items.length, nodes: items.slice(start, end), pageInfo };
}

/** `intercept` sees each field's name and path first, and may throw a Refusal for it. */
export async function run(
  { document }: Prepared,
  variableValues: Record<string, unknown>,
  rootValue: object,
  intercept?: (field: string, path: string) => void,
) {
  const fieldResolver: GraphQLFieldResolver<object, unknown> = (source, args, _context, info) => {
    intercept?.(info.fieldName, responsePathAsArray(info.path).join("."));
    const member = source[info.fieldName];
    const value = typeof member === "function" ? member(args) : member;
    const isConnection = Array.isArray(value) && getNamedType(info.returnType).name.endsWith("Connection");
    return isConnection ? connection(value, args) : value;
  };
  const { data, errors } = await execute({ schema: schema(), document, variableValues, rootValue, fieldResolver });
  return {
    data,
    errors: errors?.map(({ message, path, originalError }): QueryError => {
      if (originalError instanceof Refusal) return { type: originalError.type, message, path };
      throw new Error(`The GitHub stand-in failed at ${path?.join(".")}: ${message}`);
    }),
  };
}
