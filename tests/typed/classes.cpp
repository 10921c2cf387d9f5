/* Classes, inheritance and the standard library's containers. */
#include "log.h"

#include <algorithm>
#include <list>
#include <map>
#include <memory>
#include <unordered_map>
#include <vector>

#define LOG(type, start, count)                                                                    \
    static_cast<type *>(log_objects(start, sizeof(type), count, #type, ""))
#define LOG_BASE(outer, base)                                                                      \
    log_objects((void *)((char *)static_cast<base *>((outer *)64) - (char *)64), sizeof(base), 0,  \
                #base, #outer)

namespace scene {

struct Point {
    double x, y;
    double dot(const Point &other) const {
        return x * other.x + y * other.y;
    }
};

class Shape {
  public:
    virtual ~Shape() = default;
    virtual double area() const = 0;
    Point origin{1, 2};
    int layer = 0;
};

struct Counted {
    long uses = 0;
    void use() {
        uses++;
    }
};

class Circle : public Shape {
    char label[64] = {};
    double radius = 2;

  public:
    double area() const override {
        return 3.14 * radius * radius;
    }
};

class Box : public Shape, public Counted {
    Point corner{3, 4};

  public:
    double area() const override {
        return (corner.x - origin.x) * (corner.y - origin.y) + uses;
    }
};

} // namespace scene

using namespace scene;

struct Trade {
    uint64_t id;
    char venue[48];
    double price;
    int32_t volume;
};

struct Account {
    char owner[40];
    int64_t balance;
    std::vector<Trade *> trades;
};

struct Session {
    uint64_t bytes, packets;
    char peer[56];
    uint32_t last_seen;
};

struct Job {
    char command[32];
    int cost;
};

class Tree {
    struct Node {
        std::unique_ptr<Node> left, right;
        uint64_t key, count;
    };
    std::unique_ptr<Node> root;

  public:
    __attribute__((noinline)) void add(uint64_t key) {
        std::unique_ptr<Node> *place = &root;
        while (*place && (*place)->key != key)
            place = key < (*place)->key ? &(*place)->left : &(*place)->right;
        if (!*place) {
            *place = std::make_unique<Node>();
            LOG(Node, place->get(), 1)->key = key;
        }
        (*place)->count++;
    }
};

APART double paint(const std::vector<std::unique_ptr<Shape>> &shapes) {
    double sum = 0;
    for (const auto &shape : shapes)
        sum += shape->area() * shape->layer + shape->origin.dot({1, sum});
    return sum;
}

APART void use_all(const std::vector<Box *> &boxes) {
    for (size_t i = 0; i < boxes.size(); i++)
        boxes[i]->use();
}

APART double turnover(const std::vector<Trade> &trades) {
    double sum = 0;
    for (const Trade &trade : trades)
        sum += trade.price * trade.volume;
    return sum;
}

APART void settle(std::map<uint64_t, Account> &accounts) {
    for (auto &[number, account] : accounts)
        for (const Trade *trade : account.trades)
            account.balance += trade->volume + number;
}

APART void receive(std::unordered_map<uint64_t, Session> &sessions, uint64_t key) {
    Session &session = sessions.find(key)->second;
    session.bytes += key, session.packets++, session.last_seen = key;
}

APART long cost_of(const std::list<Job> &jobs) {
    long sum = 0;
    for (const Job &job : jobs)
        sum += job.cost;
    return sum;
}

int main(int argc, char **argv) {
    size_t count = strtoul(argv[argc - 1], nullptr, 10);
    LOG_BASE(Circle, Shape), LOG_BASE(Box, Shape), LOG_BASE(Box, Counted);
    log_objects((void *)8, sizeof(Point), 0, "Point", "Circle");
    log_objects((void *)8, sizeof(Point), 0, "Point", "Box");
    log_objects((void *)(sizeof(Box) - sizeof(Point)), sizeof(Point), 0, "Point", "Box");
    std::vector<std::unique_ptr<Shape>> shapes;
    std::vector<Box *> boxes;
    std::vector<Trade> trades(count);
    std::map<uint64_t, Account> accounts;
    std::unordered_map<uint64_t, Session> sessions;
    std::list<Job> jobs;
    Tree tree;
    LOG(Trade, trades.data(), count);
    for (size_t i = 0; i < count; i++) {
        if (draw() % 2) {
            shapes.emplace_back(LOG(Circle, new Circle, 1));
        } else {
            boxes.push_back(LOG(Box, new Box, 1));
            shapes.emplace_back(boxes.back());
        }
        trades[i].price = draw(), trades[i].volume = draw() % 100;
        LOG(Account, &accounts[i], 1)->trades.push_back(&trades[draw() % count]);
        LOG(Session, &sessions[i], 1);
        LOG(Job, &jobs.emplace_back(), 1)->cost = i;
    }
    std::sort(trades.begin(), trades.end(),
              [](const Trade &left, const Trade &right) { return left.price < right.price; });
    double total = 0;
    for (int round = 0; round < 3; round++) {
        total += paint(shapes) + turnover(trades) + cost_of(jobs);
        use_all(boxes);
        settle(accounts);
        for (size_t i = 0; i < count; i++) {
            receive(sessions, draw() % count);
            tree.add(draw() % count);
        }
    }
    _Exit(write_log(argv[1]) || total == 1);
}
