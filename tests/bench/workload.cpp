// A program whose flow depends on its seed, and that runs through much of the C and C++ libraries.
#include <algorithm>
#include <cmath>
#include <complex>
#include <ctime>
#include <fnmatch.h>
#include <iomanip>
#include <map>
#include <random>
#include <regex.h>
#include <regex>
#include <set>
#include <sstream>
#include <stdexcept>
#include <unordered_map>

static std::mt19937 dice;

static std::string word() {
    std::string text(1 + dice() % 9, ' ');
    for (char &letter : text)
        letter = "etaoinshrdlu0123"[dice() % 16];
    return text;
}

static std::string pattern() {
    static const char *const parts[] = {"[a-m]+", "(e|ta)*", "[0-9]{1,3}", ".", "o?", "(in|sh)"};
    std::string text;
    for (unsigned count = 2 + dice() % 4; count; count--)
        text += parts[dice() % 6];
    return text;
}

static size_t match(const std::string &text) {
    std::regex expression(pattern());
    regex_t compiled;
    regcomp(&compiled, pattern().c_str(), REG_EXTENDED);
    size_t found = regexec(&compiled, text.c_str(), 0, nullptr, 0);
    regfree(&compiled);
    return found + std::regex_replace(text, expression, "<$&>").size() +
           fnmatch(("*" + word() + "*").c_str(), text.c_str(), 0);
}

static std::string format() {
    std::ostringstream out;
    double value = std::lognormal_distribution<>(0, 9)(dice);
    time_t moment = dice();
    out << std::setprecision(dice() % 17) << value << ' ' << std::hex << dice() << ' '
        << std::pow(std::complex<double>(value, 1), 0.3) << ' ' << std::tgamma(std::sin(value))
        << std::put_time(gmtime(&moment), " %c %G ") << word();
    return out.str();
}

static size_t parse(const std::string &text) {
    std::istringstream in(text);
    size_t sum = 0;
    for (std::string token; in >> token;) {
        try {
            sum += std::stod(token) > 1;
        } catch (const std::logic_error &) {
            sum += token.size();
        }
    }
    return sum;
}

static size_t collect() {
    std::map<std::string, int> ordered;
    std::unordered_map<std::string, std::set<unsigned>> hashed;
    std::vector<std::string> list;
    for (unsigned count = dice() % 60; count; count--) {
        list.push_back(word());
        ordered[list.back()]++;
        hashed[list.back().substr(0, 1)].insert(dice() % 100);
    }
    std::stable_sort(list.begin(), list.end());
    return ordered.size() + hashed.size();
}

int main(int, char **arguments) {
    dice.seed(atoi(arguments[1]));
    size_t sum = 0;
    for (int round = atoi(arguments[2]); round; round--) {
        std::string text = format();
        sum += match(text) + parse(text) + collect();
    }
    return sum == 0;
}
