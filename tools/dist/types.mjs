// Makes one declaration file from the JS API's JSDoc. It has what a page can reach, and none of the inner workings.

import { join, parse } from 'node:path';

import ts from 'typescript';

/** @typedef {ts.FunctionDeclaration | ts.ClassDeclaration | ts.TypeAliasDeclaration} Declaration */

const OPTIONS = { strict: true, allowJs: true, declaration: true, emitDeclarationOnly: true, types: [], target: ts.ScriptTarget.ES2023, module: ts.ModuleKind.Preserve };
const printer = ts.createPrinter();

/** @param {ts.Node} node @returns {node is Declaration} */
const isDeclaration = (node) => ts.isFunctionDeclaration(node) || ts.isClassDeclaration(node) || ts.isTypeAliasDeclaration(node);

/** The comment just before a node. Earlier ones are about other things. @param {ts.Node} node @param {ts.SourceFile} file */
function commentOf(node, { text }) {
  const last = ts.getLeadingCommentRanges(text, node.pos)?.at(-1);
  const comment = last ? text.slice(last.pos, last.end) : '';
  return /@typedef|@import/.test(comment) ? '' : comment;
}

/** What the compiler declares in all modules, by name. @param {ts.Program} program */
function emit(program) {
  /** @type {Map<string, { node: Declaration, module: string, comment: string }>} */
  const declared = new Map();
  const { diagnostics } = program.emit(undefined, (path, text, _mark, _failed, [{ fileName }] = []) => {
    const source = /** @type {ts.SourceFile} */ (program.getSourceFile(fileName));
    for (const node of ts.createSourceFile(path, text, OPTIONS.target, true).statements.filter(isDeclaration)) {
      const name = String(node.name?.text);
      if (declared.has(name)) throw new Error(`two modules of the JS API declare ${name}`);
      // The compiler drops the comment of an arrow function.
      const arrow = source.statements.filter(ts.isVariableStatement).find(({ declarationList }) => declarationList.declarations[0].name.getText(source) === name);
      declared.set(name, { node, module: parse(fileName).name, comment: arrow ? commentOf(arrow, source) : commentOf(node, node.getSourceFile()) });
    }
  });
  if (diagnostics.length) throw new Error(ts.flattenDiagnosticMessageText(diagnostics[0].messageText, '\n'));
  return declared;
}

/** A declaration as a page may use it. It adds the names that it mentions to `needed`. @param {Declaration} declaration @param {Set<string>} needed */
function outside(declaration, needed) {
  /** @param {ts.Node} node @returns {ts.Node | undefined} */
  function visit(node) {
    if (ts.isClassElement(node)) {
      const isProtected = ts.getCombinedModifierFlags(node) & ts.ModifierFlags.Protected;
      if (isProtected || ts.getJSDocTags(node).some(({ tagName }) => tagName.text === 'internal')) return undefined;
    }
    // Only the API makes these objects.
    if (ts.isConstructorDeclaration(node)) return ts.factory.createConstructorDeclaration([ts.factory.createModifier(ts.SyntaxKind.PrivateKeyword)], [], undefined);
    if (ts.isImportTypeNode(node) && node.qualifier) return visit(ts.factory.createTypeReferenceNode(node.qualifier, node.typeArguments));
    if (ts.isIdentifier(node) && !(ts.isTypeElement(node.parent) || ts.isClassElement(node.parent) || ts.isParameter(node.parent))) needed.add(node.text);
    return ts.visitEachChild(node, visit, undefined);
  }
  const bare = ts.factory.replaceModifiers(/** @type {Declaration} */ (visit(declaration)), ts.factory.createModifiersFromModifierFlags(ts.ModifierFlags.Ambient));
  return printer.printNode(ts.EmitHint.Unspecified, ts.setEmitFlags(bare, ts.EmitFlags.NoLeadingComments), declaration.getSourceFile());
}

/** @param {string} scripts The folder of the JS API. */
export function declarations(scripts) {
  const entry = join(scripts, 'phalanx.js');
  const program = ts.createProgram([entry, join(scripts, 'view.js')], OPTIONS);
  const [declared, checker] = [emit(program), program.getTypeChecker()];
  const module = checker.getSymbolAtLocation(/** @type {ts.SourceFile} */ (program.getSourceFile(entry)));
  const values = checker.getExportsOfModule(/** @type {ts.Symbol} */ (module)).map(({ name }) => name);

  const needed = new Set([...values, ...[...declared].filter(([, { module }]) => ['api', 'view'].includes(module)).map(([name]) => name)]);
  const texts = [];
  // The set grows as it is gone through. A name that no module declares is the browser's, or a type parameter.
  for (const name of needed) {
    const found = declared.get(name);
    if (!found && values.includes(name)) throw new Error(`the JS API's ${name} is neither a function nor a class`);
    if (!found) continue;
    texts.push(`${found.comment}\n${outside(found.node, needed)}`.trim());
  }
  const types = [...needed].filter((name) => declared.has(name) && !values.includes(name));
  return `export { ${values.join(', ')} };\nexport type { ${types.sort().join(', ')} };\n\n${texts.join('\n\n')}\n`;
}
