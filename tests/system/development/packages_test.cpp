// Debian's development packages do a real job inside as they do outside, with no setting.
#include "support/lab.h"

namespace agentuser::lab {
namespace {

struct Job {
  std::string name;
  std::string script;
};

void PrintTo(const Job& job, std::ostream* stream) { *stream << job.name; }

const std::vector<Job> kJobs{
    {"clang", R"sh(echo 'int main() { __builtin_printf("hi"); }' >a.c; clang a.c; ./a.out)sh"},
    {"gpp",
     R"sh(printf '#include <iostream>\nint main() { std::cout << 42; }' >a.cc; g++ a.cc; ./a.out)sh"},
    {"gfortran", R"sh(printf 'print *, 6 * 7\nend\n' >a.f90; gfortran a.f90; ./a.out)sh"},
    {"go",
     R"sh(go mod init a; printf 'package main\nimport "fmt"\nfunc main() { fmt.Println(42) }' >a.go; go run .)sh"},
    {"cargo", R"sh(cargo init -q --name a --vcs none; cargo run -q --offline)sh"},
    {"ghc",
     R"sh(echo 'main = print (6 * 7)' >a.hs; ghc -v0 a.hs; ./a; ghc-pkg list --simple-output)sh"},
    {"ocaml", R"sh(echo 'print_int (6 * 7)' >a.ml; ocamlopt a.ml; ./a.out)sh"},
    {"nasm", R"sh(echo 'mov eax, 42' >a.asm; nasm a.asm; od -An -tx1 a)sh"},
    {"java", R"sh(echo 'class A { public static void main(String[] a) throws Exception {
                  System.out.println(java.security.KeyPairGenerator.getInstance("RSA").getAlgorithm()); } }' >A.java
                javac A.java; java A)sh"},
    {"node", R"sh(node -p 'require("crypto").createHash("sha1").update("a").digest("hex")')sh"},
    {"lua", R"sh(lua5.4 -e 'print(6 * 7)')sh"},
    {"tcl", R"sh(echo 'puts [clock format 0 -timezone :Asia/Tokyo]' | tclsh)sh"},
    {"r",
     R"sh(Rscript -e 'print(coef(lm(dist ~ speed, cars))); pdf("a.pdf"); plot(cars)'; file -b a.pdf)sh"},
    {"octave", R"sh(octave-cli -q --no-history --eval 'disp(inv([1 2; 3 4]))')sh"},
    {"guile", R"sh(guile -c '(use-modules (srfi srfi-1)) (display (fold + 0 (iota 10)))')sh"},
    {"sbcl",
     R"sh(sbcl --noinform --non-interactive --eval '(progn (require :asdf) (print (* 6 7)))')sh"},
    {"erlang",
     R"sh(echo '-module(a). -export([f/0]). f() -> io:write(6 * 7).' >a.erl; erlc a.erl; erl -noshell -s a f -s init stop)sh"},
    {"php", R"sh(php -r 'echo simplexml_load_string("<a>42</a>");')sh"},
    {"composer",
     R"sh(echo '{"autoload": {"psr-4": {"A\\": "."}}}' >composer.json; composer -q dump-autoload; ls vendor/composer)sh"},
    {"perl",
     R"sh(perl -MDBI -e 'print DBI->connect("dbi:SQLite:a.db")->selectrow_array("select 6 * 7")')sh"},
    {"ruby",
     R"sh(ruby -rjson -ropenssl -e 'puts({a: OpenSSL::Digest.hexdigest("SHA1", "a")}.to_json)'; gem list --no-versions json)sh"},
    {"maven",
     R"sh(echo '<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>a</artifactId>
                  <version>1</version></project>' >pom.xml; mvn -B --offline validate | grep BUILD)sh"},
    {"ant",
     R"sh(echo '<project default="a"><target name="a"><jar destfile="a.jar" basedir="."/></target></project>' >build.xml
                ant -q >&2; jar tf a.jar)sh"},
    {"meson",
     R"sh(echo "project('a', 'c')"$'\n'"executable('a', 'a.c')" >meson.build; echo 'int main() { __builtin_puts("hi"); }' >a.c
                meson setup out >&2; ninja -C out >&2; out/a)sh"},
    {"autotools",
     R"sh(printf '%s\n' 'AC_INIT(a, 1)' 'AM_INIT_AUTOMAKE(foreign)' LT_INIT 'AC_CONFIG_FILES(Makefile)' AC_OUTPUT >configure.ac
                printf 'lib_LTLIBRARIES = liba.la\nliba_la_SOURCES = a.c\n' >Makefile.am; echo 'int a;' >a.c
                autoreconf -i; ./configure; make -s; ls .libs)sh"},
    {"pkgconf", R"sh(pkgconf --libs libcrypt)sh"},
    {"bison",
     R"sh(printf '%%%%\na: ;\n' >a.y; bison a.y; printf '%%%%\n. ;\n' >a.l; flex a.l; cksum a.tab.c lex.yy.c)sh"},
    {"gdb",
     R"sh(echo 'int a = 42; int main() {}' >a.c; gcc -g a.c; gdb -batch -ex start -ex 'print a' a.out | tail -1)sh"},
    {"valgrind",
     R"sh(echo 'int main() { __builtin_malloc(42); }' >a.c; gcc -w -fno-builtin a.c; valgrind ./a.out 2>&1 | grep -o 'in use at exit.*')sh"},
    {"protoc",
     R"sh(echo 'syntax = "proto3"; message A { int32 a = 1; }' >a.proto; echo 'a: 42' | protoc --encode=A a.proto | od -An -tx1)sh"},
    {"sqlite",
     R"sh(sqlite3 a.db 'create table a(b); insert into a values (42); select * from a')sh"},
    {"postgresql",
     R"sh(PATH+=:$(echo /usr/lib/postgresql/*/bin); data=$(mktemp -d); initdb -A trust $data >&2
                pg_ctl -D $data -o "-k $data -h ''" -l $data/log start >&2
                psql -h $data -Atc 'select 6 * 7' postgres; pg_ctl -D $data stop >&2)sh"},
    {"mariadb",
     R"sh(data=$(mktemp -d); /usr/sbin/mariadbd --no-defaults -h $data --socket $data/s --skip-networking --skip-grant-tables &>$data/log &
                mariadb-admin -S $data/s --wait=20 ping >&2; mariadb -S $data/s -Ne 'select 6 * 7, @@character_set_client'; kill $!; wait)sh"},
    {"redis",
     R"sh(redis-server --port 0 --unixsocket s >log & until [ -S s ]; do sleep 0.1; done; redis-cli -s s incrby a 42; kill $!; wait)sh"},
    {"latexmk",
     R"sh(echo '\documentclass{article}\usepackage{booktabs}\begin{document}\section{A}\label{a}\ref{a}\end{document}' >a.tex
                latexmk -pdf a.tex | grep -o 'a.pdf (1 page')sh"},
    {"lualatex",
     R"sh(echo '\documentclass{article}\begin{document}\directlua{tex.print(6 * 7)}\end{document}' >a.tex
                lualatex -halt-on-error a.tex | grep -o 'a.pdf (1 page')sh"},
    {"pandoc", R"sh(echo '# A *b*' | pandoc -o a.docx; pandoc a.docx)sh"},
    {"doxygen",
     R"sh(printf '/// A thing.\nstruct A {};\n' >a.h; doxygen -g >&2; doxygen -q; grep -c 'A thing' html/structA.html)sh"},
    {"graphviz", R"sh(echo 'digraph { first -> second }' | dot -Tpng | cksum)sh"},
    {"sphinx",
     R"sh(touch conf.py; printf 'A\n=\n' >index.rst; sphinx-build -q . out; cat out/_static/*.js | cksum)sh"},
    {"asciidoctor", R"sh(echo '*bold*' | asciidoctor -e -)sh"},
    {"docbook", R"sh(echo '<article><title>A</title><para>b</para></article>' |
                  xsltproc --nonet http://docbook.sourceforge.net/release/xsl/current/html/docbook.xsl - | grep -o '<p>b</p>')sh"},
    {"texinfo", R"sh(printf '@node Top\n@top A\n@bye\n' >a.texi; makeinfo --plaintext a.texi)sh"},
    {"imagemagick",
     R"sh(convert -size 80x20 -font DejaVu-Sans label:hello a.png; identify -format '%#' a.png; identify -list policy)sh"},
    {"gnuplot", R"sh(gnuplot -e 'set terminal pngcairo; plot sin(x)' | cksum)sh"}};

class DevelopmentPackage : public testing::TestWithParam<Job> {};

TEST_P(DevelopmentPackage, DoesItsJobAsOutside) {
  const Person ada("ada");
  const Agent agent = ada.create("myproj");
  // Both runs have the same path, because some tools print it.
  const std::string script = "rm -rf job; mkdir job; cd job\n" + GetParam().script;
  const Result outside = ada.sh(script, {.cwd = agent.project()});
  ASSERT_THAT(outside, PrintsThat(testing::Not("")));
  EXPECT_THAT(agent.sh(script), PrintsExactly(outside.out));
}

INSTANTIATE_TEST_SUITE_P(Each, DevelopmentPackage, testing::ValuesIn(kJobs),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace agentuser::lab
