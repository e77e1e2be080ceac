// The compiler proper of Clang, for x86 only: a large program that links in seconds from Debian's
// static archives, with or without relocations.

#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/CompilerInvocation.h>
#include <clang/FrontendTool/Utils.h>
#include <llvm/Plugins/PassPlugin.h>
#include <llvm/Support/TargetSelect.h>

#include <cstdlib>

// Debian's archives expect Polly to be linked in.
llvm::PassPluginLibraryInfo getPollyPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "absent", "0", [](llvm::PassBuilder&) {}};
}

int main(int argc, const char** argv) {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  llvm::InitializeNativeTargetAsmParser();

  clang::CompilerInstance compiler;
  compiler.createVirtualFileSystem();
  compiler.createDiagnostics();
  const llvm::ArrayRef<const char*> arguments(argv + 1, argv + argc);
  if (!clang::CompilerInvocation::CreateFromArgs(compiler.getInvocation(), arguments,
                                                 compiler.getDiagnostics())) {
    return EXIT_FAILURE;
  }
  compiler.createDiagnostics();  // again, now that the warning options are known
  std::exit(clang::ExecuteCompilerInvocation(&compiler) ? EXIT_SUCCESS : EXIT_FAILURE);
}
